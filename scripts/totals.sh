#!/usr/bin/env bash
# totals.sh TAP...: lists the failures and prints the totals. Fails if any did, or none ran.
set -euo pipefail

passed=0 failed=0 skipped=0
while IFS= read -r line; do
    case ${line,,} in
    'ok '*'# skip'* | 'not ok '*'# skip'*) ((++skipped)) ;;
    'ok '*) ((++passed)) ;;
    'not ok '*)
        ((++failed))
        echo "$line"
        ;;
    esac
done < <(cat "$@")

((skipped == 0)) || note=", $skipped skipped"
echo "$passed passed, $failed failed${note:-}"
((failed == 0 && passed > 0))
