# bash completion for fastclockctl
# shellcheck shell=bash

_fastclockctl() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command='' words='--segment --help --version' i

    for ((i = 1; i < COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        --segment | --interval | --count | --output | --reads | --width | --timeout) ((++i)) ;;
        --tolerance | --max-size | --keep | --calibration | --run | --column | --separator | --format | --listen) ((++i)) ;;
        --utc-log | --log | --day | --since | --until | --at | --limit | --html) ((++i)) ;;
        -*) ;;
        *)
            # From run's program on, the words are the program's own.
            [[ $command == run ]] && return
            command=${command:-${COMP_WORDS[i]}}
            ;;
        esac
    done

    case $previous in
    --segment | --output | --calibration | --utc-log | --log | --html) return ;;
    --day | --since | --until | --at | --limit) words='' ;;
    --count | --width | --timeout | --tolerance | --max-size | --keep | --run | --column | --listen) words='' ;;
    --format) words='jsonl ftrace binary' ;;
    --separator) words='tab space' ;;
    --interval) words='100ms 250ms 1s' ;;
    --reads) words='auto ordered mixed plain' ;;
    *)
        case $command in
        '') words+=' --json status check clocks clients watch metrics wait-sync record audit convert dump run help' ;;
        watch) words+=' --json --interval --count' ;;
        status) words+=' --json --alive' ;;
        metrics) words+=' --json --output --listen' ;;
        wait-sync) words+=' --width --timeout' ;;
        record) words+=' --output --utc-log --tolerance --max-size --keep --once' ;;
        audit) words+=' --log --day --since --until --at --limit --json --html' ;;
        convert) words+=' --calibration --list --json --run --column --separator --format --hex --monotonic --rfc3339' ;;
        run) words+=' --reads --report --json --output --quiet' ;;
        *) words+=' --json' ;;
        esac
        ;;
    esac

    if [[ $command == run && $previous != --reads && $current != -* ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$current")
    elif [[ ($command != dump && $command != convert) || $current == -* || $previous == --format ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
    fi
}

# With no match, bash offers file names.
complete -o default -F _fastclockctl fastclockctl
