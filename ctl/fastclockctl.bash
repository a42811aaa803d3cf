# bash completion for fastclockctl
# shellcheck shell=bash

_fastclockctl() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command='' words='--segment --help --version' i

    for ((i = 1; i < COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        --segment | --interval | --count | --output | --reads | --width | --timeout) ((++i)) ;;
        -*) ;;
        *)
            # From run's program on, the words are the program's own.
            [[ $command == run ]] && return
            command=${command:-${COMP_WORDS[i]}}
            ;;
        esac
    done

    case $previous in
    --segment | --output) return ;;
    --count | --width | --timeout) words='' ;;
    --interval) words='100ms 250ms 1s' ;;
    --reads) words='plain ordered mixed' ;;
    *)
        case $command in
        '') words+=' --json status check clocks watch metrics wait-sync dump run help' ;;
        watch) words+=' --json --interval --count' ;;
        metrics) words+=' --json --output' ;;
        wait-sync) words+=' --width --timeout' ;;
        run) words+=' --reads' ;;
        *) words+=' --json' ;;
        esac
        ;;
    esac

    if [[ $command == run && $previous != --reads && $current != -* ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$current")
    elif [[ $command != dump || $current == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
    fi
}

# With no match, bash offers file names.
complete -o default -F _fastclockctl fastclockctl
