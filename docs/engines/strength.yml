# Fails a pull request that makes the engine weaker. Copy it to .github/workflows/, and change the
# marked lines. It uses no repository variable or secret, since a pull request from a fork gets none.
name: strength

on: pull_request

permissions:
  contents: read

concurrency:
  group: strength-${{ github.ref }}
  cancel-in-progress: true

jobs:
  match:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      NEW: ${{ github.event.pull_request.head.sha }}
      TARGET: ${{ github.event.pull_request.base.sha }}
      QUARENA: git+https://example.org/quarena@COMMIT # yours: where pip finds Quarena
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # the history, to find the merge base

      - name: Find where this change began
        id: base
        run: |
          commit=$(git merge-base "$NEW" "$TARGET")
          echo "commit=$commit" >> "$GITHUB_OUTPUT"

      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"

      - run: pip install "$QUARENA"

      # Running the job again goes on from the games of its last attempt.
      - uses: actions/cache/restore@v6
        with:
          path: match
          key: match-${{ env.NEW }}-${{ steps.base.outputs.commit }}-${{ github.run_attempt }}
          restore-keys: match-${{ env.NEW }}-${{ steps.base.outputs.commit }}-

      - name: Play
        env:
          BASE: ${{ steps.base.outputs.commit }}
        run: |
          engine=(--build "make" --run ./engine --transport json) # yours
          game=(--game quadrex --option size=11 --nodes 2000)     # yours
          status=0
          arena match "git:$NEW" "git:$BASE" --new-name "this change" --base-name base \
            "${engine[@]}" "${game[@]}" --sprt -20,0 --max-faults 0 \
            --max-time 45m --out match --junit strength.xml || status=$?
          if [ "$status" -eq 3 ]; then
            echo "::warning::The match is undecided. Run this job again to continue it."
            status=0
          fi
          exit "$status"

      - uses: actions/cache/save@v6
        if: always()
        with:
          path: match
          key: match-${{ env.NEW }}-${{ steps.base.outputs.commit }}-${{ github.run_attempt }}

      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: match-${{ github.run_attempt }}
          path: |
            match
            strength.xml
