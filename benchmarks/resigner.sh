# The cheapest bot over `json`: it resigns every game.
echo '{"hello": {}}'
while read -r line; do
    case $line in
    '{"start"'*) echo '{"ready": {}}' ;;
    '{"turn"'*)
        id=${line#*'"id":'}
        echo "{\"resign\": {\"id\": ${id%%[,\}]*}}}" ;;
    esac
done
