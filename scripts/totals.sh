#!/usr/bin/env bash
# totals.sh TAP...: lists the skipped tests with their reasons, then the failures, then the totals.
# Fails if any test did, or was skipped with no reason, or if none ran.
set -euo pipefail

passed=0 skipped=() failed=()
for file in "$@"; do
    stage=$(basename "$file" .tap) said=
    while IFS= read -r line; do
        # cmocka puts the test's name where TAP has the reason, so a C test says that on the line before.
        if [[ $line == '# skipping: '* ]]; then
            said=${line#*: }
        elif [[ $line =~ ^(not\ )?ok\ [0-9]*[\ -]*(.*)#\ (skip|SKIP)\ ?(.*) ]]; then
            name=${BASH_REMATCH[2]% } reason=${BASH_REMATCH[4]}
            [[ $name ]] || name=$reason reason=
            if [[ ${reason:=$said} ]]; then
                skipped+=("skipped in $stage: $name: $reason")
            else
                failed+=("failed in $stage: $name was skipped with no reason")
            fi
            said=
        elif [[ $line == 'not ok '* ]]; then
            failed+=("failed in $stage: ${line#not ok }")
        elif [[ $line == 'ok '* ]]; then
            ((++passed))
        fi
    done <"$file"
done

((${#skipped[@]} == 0)) || note=", ${#skipped[@]} skipped"
printf '%s\n' "${skipped[@]}" "${failed[@]}" "$passed passed, ${#failed[@]} failed${note:-}"
((${#failed[@]} == 0 && passed > 0))
