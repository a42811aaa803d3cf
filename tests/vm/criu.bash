# shellcheck shell=bash
# Checkpoints and restores, with Debian 13's CRIU. What they leave is on the disk, for the next boot.
# shellcheck source=tests/vm/guest.bash
. /vmtest/guest.bash

KINDS=(linked preloaded go python)
SAVED=/var/lib/checkpoints

# start_program KIND: in a session of its own, with no descriptor of ours.
start_program() {
    local command
    case $1 in
    linked) command=(/vmtest/restored) ;;
    preloaded) command=(fastclockctl run --reads ordered /vmtest/restored-unmodified) ;;
    go) command=(/vmtest/restored-go) ;;
    python) command=(fastclockctl run --reads ordered python3 /vmtest/sleeper.py) ;;
    esac
    rm -rf "${SAVED:?}/$1"
    mkdir -p "$SAVED/$1"
    systemd-run --quiet --collect --unit "program-$1" --property "StandardOutput=file:$SAVED/$1/said" \
        --property StandardError=null "${command[@]}"
    systemctl show --value --property MainPID "program-$1" >"$SAVED/$1/pid"
    eventually grep /run/fastclock/clock "/proc/$(cat "$SAVED/$1/pid")/maps"
}

# criu_does dump|restore KIND [OPTION]...
criu_does() {
    criu "$1" --images-dir "$SAVED/$2" --log-file "$1.log" --manage-cgroups=ignore "${@:3}" 3>&- 8>&- 9<&- ||
        { grep -B 3 Error "$SAVED/$2/$1.log" && return 1; }
}

checkpoint_all() {
    # High numbers, which are still free after a reboot.
    echo 20000 >/proc/sys/kernel/ns_last_pid
    for kind in "${KINDS[@]}"; do
        start_program "$kind"
    done
    sleep 4
    eventually status_is .fast
    for kind in "${KINDS[@]}"; do
        criu_does dump "$kind" --tree "$(cat "$SAVED/$kind/pid")"
    done
}

restore_all_and_check() {
    for kind in "${KINDS[@]}"; do
        criu_does restore "$kind" --restore-detached
        sleep 3
        kill "$(cat "$SAVED/$kind/pid")"
        eventually test -s "$SAVED/$kind/said"
        note "$kind: $(cat "$SAVED/$kind/said")"
    done
    for kind in linked preloaded go; do
        json_is '.back_ns == 0 and .furthest_ns < 1e9 and .longest_off_ns < 1e9 and .last_off_ns < 1e6' \
            "$SAVED/$kind/said"
    done
    json_is '.median_s > 0.49 and .median_s < 0.7 and .last_s > 0.49 and .last_s < 1.5' "$SAVED/python/said"
}
