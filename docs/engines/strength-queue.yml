# Fails a pull request that makes the engine weaker, by games on your team's queue. Copy it to
# .github/workflows/, change the marked lines, and keep a member's token in the secret ARENA_TOKEN.
# The game, the book and the clock come from arena.toml, and the build from each commit's bot.toml.
name: strength

on: pull_request

permissions:
  contents: read

concurrency:
  group: strength-${{ github.ref }}
  cancel-in-progress: true

jobs:
  match:
    # A fork's code must not run on your workers. To test it, push it to a branch of your own.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 360
    env:
      NEW: ${{ github.event.pull_request.head.sha }}
      TARGET: ${{ github.event.pull_request.base.sha }}
      TITLE: Pull request ${{ github.event.pull_request.number }}
      QUEUE: https://queue.example.org # yours
      QUARENA: git+https://example.org/quarena@COMMIT # yours: the release that the queue runs
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # the history, to find the merge base

      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"

      - run: pip install "$QUARENA"

      # Running the job again finds the same test, which has gone on meanwhile.
      - name: Play
        env:
          ARENA_TOKEN: ${{ secrets.ARENA_TOKEN }}
        run: |
          match=(arena match "git:$NEW" "git:$(git merge-base "$NEW" "$TARGET")" --name "$TITLE"
            --new-name "this change" --base-name base --sprt "-5,0" --max-faults 0 --to "$QUEUE")
          "${match[@]}" --no-wait > test-number
          "${match[@]}" --max-time 5h --junit strength.xml

      # A newer push cancels this job, and nobody then wants its test.
      - if: cancelled()
        env:
          ARENA_TOKEN: ${{ secrets.ARENA_TOKEN }}
        run: arena queue stop "$(cat test-number)" --to "$QUEUE"

      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: match-${{ github.run_attempt }}
          path: strength.xml
