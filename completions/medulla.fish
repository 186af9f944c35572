# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_medulla_global_optspecs
    string join \n h/help V/version
end

function __fish_medulla_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_medulla_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_medulla_using_subcommand
    set -l cmd (__fish_medulla_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c medulla -n "__fish_medulla_needs_command" -s h -l help -d 'Print help'
complete -c medulla -n "__fish_medulla_needs_command" -s V -l version -d 'Print version'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "run" -d 'Start a task in the background'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "ls" -d 'List tasks, here and on every remote'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "attach" -d 'Watch a task\'s screen, or work in it'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "screen" -d 'Print a task\'s screen'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "log" -d 'Print a transcript'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "search" -d 'Search every task\'s transcript'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "replay" -d 'Play a task\'s recording'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "export" -d 'Write a task\'s recording as asciicast v2'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "wait" -d 'Wait for a task to end, reach a state, or print something'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "answer" -d 'Answer the prompt that a task is waiting at, and no other'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "send" -d 'Submit a message to a task, or press keys in it'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "events" -d 'Follow changes of state, exits and tasks\' own notifications'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "explain" -d 'Say which evidence decided a task\'s state, and where its conversation comes from'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "rename" -d 'Give a task another name'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "kill" -d 'End the processes of tasks'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "resume" -d 'Start ended or lost tasks again'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "rm" -d 'Delete ended tasks, with their transcripts and recordings'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "prune" -d 'Delete the tasks that ended long ago'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "import" -d 'Make a finished task of an agent\'s session file'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "share" -d 'Print a read-only link to tasks'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "shares" -d 'List the shares that are open'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "unshare" -d 'End a share, and cut off its viewers'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "remote" -d 'Keep links to other machines, to see their tasks beside this one\'s'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "server" -d 'Look at, restart or stop the background server'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "relay" -d 'Run a relay, so that links work from anywhere'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "generate" -d 'Write man pages or shell completions'
complete -c medulla -n "__fish_medulla_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c medulla -n "__fish_medulla_using_subcommand run" -s n -l name -d 'Name the task [default: the program\'s name]' -r
complete -c medulla -n "__fish_medulla_using_subcommand run" -l size -d 'The size of its terminal, from 2x1 to 1000x500 [default: 120x30]' -r
complete -c medulla -n "__fish_medulla_using_subcommand run" -s C -l directory -d 'Run in this directory' -r -f -a "(__fish_complete_directories)"
complete -c medulla -n "__fish_medulla_using_subcommand run" -s e -l env -d 'Set an environment variable; may be repeated' -r
complete -c medulla -n "__fish_medulla_using_subcommand run" -l parent -d 'Record it as this task\'s child [default: the task that this command runs in]' -r
complete -c medulla -n "__fish_medulla_using_subcommand run" -l stall-after -d 'Raise an event when it has worked for this long without output, from it or a child' -r
complete -c medulla -n "__fish_medulla_using_subcommand run" -l park-after -d 'Release an agent\'s process once it has been idle for this long; send and attach -i wake it' -r
complete -c medulla -n "__fish_medulla_using_subcommand run" -s a -l attach -d 'Watch the task once it has started'
complete -c medulla -n "__fish_medulla_using_subcommand run" -s i -l interactive -d 'Attach to it with the keyboard'
complete -c medulla -n "__fish_medulla_using_subcommand run" -l wake -d 'Send an idle agent one summary when its children are done; give it to the agent, or to each child'
complete -c medulla -n "__fish_medulla_using_subcommand run" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand ls" -s a -l all -d 'Show every ended task'
complete -c medulla -n "__fish_medulla_using_subcommand ls" -l local -d 'Leave the remotes out'
complete -c medulla -n "__fish_medulla_using_subcommand ls" -s s -l size -d 'Show what each of this machine\'s takes on disk'
complete -c medulla -n "__fish_medulla_using_subcommand ls" -l json -d 'Print one JSON array'
complete -c medulla -n "__fish_medulla_using_subcommand ls" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand attach" -l fps -d 'Draw at most this many frames a second' -r
complete -c medulla -n "__fish_medulla_using_subcommand attach" -s i -l interactive -d 'Give the task the keyboard'
complete -c medulla -n "__fish_medulla_using_subcommand attach" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand screen" -l at -d 'Print it as it was: at an RFC 3339 time, a local time such as 14:05, or a time ago such as 10m' -r
complete -c medulla -n "__fish_medulla_using_subcommand screen" -l ansi -d 'Keep colours and styles'
complete -c medulla -n "__fish_medulla_using_subcommand screen" -l json -d 'Print one JSON object, with styles, cursor, title and modes'
complete -c medulla -n "__fish_medulla_using_subcommand screen" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand log" -l since -d 'Print only what changed after this rev' -r
complete -c medulla -n "__fish_medulla_using_subcommand log" -s n -l lines -d 'Start with the last N lines or messages' -r
complete -c medulla -n "__fish_medulla_using_subcommand log" -s f -l follow -d 'Keep printing, until the task ends'
complete -c medulla -n "__fish_medulla_using_subcommand log" -l output -d 'Print only the terminal\'s lines'
complete -c medulla -n "__fish_medulla_using_subcommand log" -l conversation -d 'Print only agents\' messages'
complete -c medulla -n "__fish_medulla_using_subcommand log" -l full -d 'Do not fold long tool calls and results'
complete -c medulla -n "__fish_medulla_using_subcommand log" -l json -d 'Print one JSON object for each part; with --since, in rev order and with retractions'
complete -c medulla -n "__fish_medulla_using_subcommand log" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand search" -s C -l context -d 'Add N lines or messages before and after each match' -r
complete -c medulla -n "__fish_medulla_using_subcommand search" -l local -d 'Leave the remotes out'
complete -c medulla -n "__fish_medulla_using_subcommand search" -s i -l ignore-case -d 'Ignore case'
complete -c medulla -n "__fish_medulla_using_subcommand search" -s E -l regex -d 'Take TEXT as a regular expression'
complete -c medulla -n "__fish_medulla_using_subcommand search" -l json -d 'Print one JSON object for each part'
complete -c medulla -n "__fish_medulla_using_subcommand search" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand replay" -l at -d 'Start at this time: RFC 3339, a local time such as 14:05, or a time ago such as 10m' -r
complete -c medulla -n "__fish_medulla_using_subcommand replay" -l speed -d 'Play this many times as fast' -r
complete -c medulla -n "__fish_medulla_using_subcommand replay" -l keep-idle -d 'Do not cut pauses to two seconds'
complete -c medulla -n "__fish_medulla_using_subcommand replay" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand export" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand wait" -l for -d 'Wait for one of these states' -r -f -a "working\t''
waiting\t''
idle\t'Also met by a parked agent'
parked\t''
exited\t''
lost\t''"
complete -c medulla -n "__fish_medulla_using_subcommand wait" -l text -d 'Wait for a line or a message that matches; with --for, before the state' -r
complete -c medulla -n "__fish_medulla_using_subcommand wait" -l since -d 'Count only text from after this rev, and only a state that follows such text' -r
complete -c medulla -n "__fish_medulla_using_subcommand wait" -l timeout -d 'Give up after this long, with status 124; a bare number is seconds' -r
complete -c medulla -n "__fish_medulla_using_subcommand wait" -l children -d 'Wait until each of its children has ended or, being an agent, finished its turn; and list them'
complete -c medulla -n "__fish_medulla_using_subcommand wait" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand answer" -l text -d 'Words to answer with, or - to read them from standard input; after no, what an agent is to do instead' -r
complete -c medulla -n "__fish_medulla_using_subcommand answer" -l to -d 'The prompt\'s id, from `ls --json` or its event; needed without a terminal' -r
complete -c medulla -n "__fish_medulla_using_subcommand answer" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand send" -s k -l key -d 'Press a key, such as enter, esc, y, up or ctrl-c; may be repeated' -r
complete -c medulla -n "__fish_medulla_using_subcommand send" -l timeout -d 'Give up waiting after this long, with status 124' -r
complete -c medulla -n "__fish_medulla_using_subcommand send" -l no-enter -d 'Do not press Enter after the message'
complete -c medulla -n "__fish_medulla_using_subcommand send" -s w -l wait -d 'Return when the task is back at its prompt, asks for another line, or ends; fail if its turn did'
complete -c medulla -n "__fish_medulla_using_subcommand send" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand events" -l since -d 'Start after the event with this id. Each machine counts its own, so this reads only one' -r
complete -c medulla -n "__fish_medulla_using_subcommand events" -s n -l lines -d 'Start with the last N events of each machine' -r
complete -c medulla -n "__fish_medulla_using_subcommand events" -l local -d 'Leave the remotes out'
complete -c medulla -n "__fish_medulla_using_subcommand events" -l no-follow -d 'Stop after the events that are stored'
complete -c medulla -n "__fish_medulla_using_subcommand events" -l json -d 'Print one JSON object for each event'
complete -c medulla -n "__fish_medulla_using_subcommand events" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand explain" -l json -d 'Print one JSON object'
complete -c medulla -n "__fish_medulla_using_subcommand explain" -s h -l help -d 'Print help'
complete -c medulla -n "__fish_medulla_using_subcommand rename" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand kill" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand resume" -l lost -d 'Take all that were lost, as after a reboot, but for those whose names newer tasks have'
complete -c medulla -n "__fish_medulla_using_subcommand resume" -l fresh -d 'Have an agent begin a new conversation; this also wakes a parked one'
complete -c medulla -n "__fish_medulla_using_subcommand resume" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand rm" -s h -l help -d 'Print help'
complete -c medulla -n "__fish_medulla_using_subcommand prune" -l older-than -d 'Delete those that ended more than this long ago, such as 12h or 30d' -r
complete -c medulla -n "__fish_medulla_using_subcommand prune" -l dry-run -d 'Only list them'
complete -c medulla -n "__fish_medulla_using_subcommand prune" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand import" -s n -l name -d 'Name the task [default: the file\'s name]' -r
complete -c medulla -n "__fish_medulla_using_subcommand import" -l session -d 'The session to take, from a file that has several' -r
complete -c medulla -n "__fish_medulla_using_subcommand import" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand share" -l relay -d 'The relay to go through' -r -f
complete -c medulla -n "__fish_medulla_using_subcommand share" -l expires -d 'End the share after this long, or `never`' -r
complete -c medulla -n "__fish_medulla_using_subcommand share" -l all -d 'Share every task, future ones too'
complete -c medulla -n "__fish_medulla_using_subcommand share" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand shares" -l json -d 'Print one JSON array'
complete -c medulla -n "__fish_medulla_using_subcommand shares" -s h -l help -d 'Print help'
complete -c medulla -n "__fish_medulla_using_subcommand unshare" -s h -l help -d 'Print help'
complete -c medulla -n "__fish_medulla_using_subcommand remote; and not __fish_seen_subcommand_from add ls rm" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand remote; and not __fish_seen_subcommand_from add ls rm" -f -a "add" -d 'Save a link under a name'
complete -c medulla -n "__fish_medulla_using_subcommand remote; and not __fish_seen_subcommand_from add ls rm" -f -a "ls" -d 'List the remotes, and whether each can be reached'
complete -c medulla -n "__fish_medulla_using_subcommand remote; and not __fish_seen_subcommand_from add ls rm" -f -a "rm" -d 'Forget a remote. Its share goes on until `medulla unshare` there'
complete -c medulla -n "__fish_medulla_using_subcommand remote; and __fish_seen_subcommand_from add" -s h -l help -d 'Print help'
complete -c medulla -n "__fish_medulla_using_subcommand remote; and __fish_seen_subcommand_from ls" -l json -d 'Print one JSON array'
complete -c medulla -n "__fish_medulla_using_subcommand remote; and __fish_seen_subcommand_from ls" -s h -l help -d 'Print help'
complete -c medulla -n "__fish_medulla_using_subcommand remote; and __fish_seen_subcommand_from rm" -s h -l help -d 'Print help'
complete -c medulla -n "__fish_medulla_using_subcommand server; and not __fish_seen_subcommand_from status restart stop" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand server; and not __fish_seen_subcommand_from status restart stop" -f -a "status" -d 'Describe the server; fails if none is running'
complete -c medulla -n "__fish_medulla_using_subcommand server; and not __fish_seen_subcommand_from status restart stop" -f -a "restart" -d 'Replace the server with this program; tasks and viewers carry on'
complete -c medulla -n "__fish_medulla_using_subcommand server; and not __fish_seen_subcommand_from status restart stop" -f -a "stop" -d 'Stop the server; refuses while tasks are running'
complete -c medulla -n "__fish_medulla_using_subcommand server; and __fish_seen_subcommand_from status" -l json -d 'Print one JSON object'
complete -c medulla -n "__fish_medulla_using_subcommand server; and __fish_seen_subcommand_from status" -s h -l help -d 'Print help'
complete -c medulla -n "__fish_medulla_using_subcommand server; and __fish_seen_subcommand_from restart" -s h -l help -d 'Print help'
complete -c medulla -n "__fish_medulla_using_subcommand server; and __fish_seen_subcommand_from stop" -l kill -d 'End the running tasks first'
complete -c medulla -n "__fish_medulla_using_subcommand server; and __fish_seen_subcommand_from stop" -s h -l help -d 'Print help'
complete -c medulla -n "__fish_medulla_using_subcommand relay" -l listen -d 'The address to listen on' -r
complete -c medulla -n "__fish_medulla_using_subcommand relay" -l tls-cert -d 'Serve HTTPS with this certificate chain, as PEM' -r -F
complete -c medulla -n "__fish_medulla_using_subcommand relay" -l tls-key -d 'The certificate\'s private key, as PEM' -r -F
complete -c medulla -n "__fish_medulla_using_subcommand relay" -l token-file -d 'Read the token from this file' -r -F
complete -c medulla -n "__fish_medulla_using_subcommand relay" -l max-connections -d 'Refuse connections beyond this many' -r
complete -c medulla -n "__fish_medulla_using_subcommand relay" -l nats -d 'Meet other relays through NATS: nats:// or tls://, then [USER:PASSWORD@]HOST:PORT; commas part several' -r
complete -c medulla -n "__fish_medulla_using_subcommand relay" -l nats-creds -d 'Log in to NATS with this .creds file' -r -F
complete -c medulla -n "__fish_medulla_using_subcommand relay" -l nats-ca -d 'Trust these certificate authorities for NATS, as PEM' -r -F
complete -c medulla -n "__fish_medulla_using_subcommand relay" -l nats-cert -d 'Show NATS this client certificate, as PEM' -r -F
complete -c medulla -n "__fish_medulla_using_subcommand relay" -l nats-key -d 'That certificate\'s private key, as PEM' -r -F
complete -c medulla -n "__fish_medulla_using_subcommand relay" -l open -d 'Let anyone host, without a token'
complete -c medulla -n "__fish_medulla_using_subcommand relay" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c medulla -n "__fish_medulla_using_subcommand generate; and not __fish_seen_subcommand_from man completions" -s h -l help -d 'Print help'
complete -c medulla -n "__fish_medulla_using_subcommand generate; and not __fish_seen_subcommand_from man completions" -f -a "man" -d 'Write the man pages into a directory'
complete -c medulla -n "__fish_medulla_using_subcommand generate; and not __fish_seen_subcommand_from man completions" -f -a "completions" -d 'Print the completion script for a shell'
complete -c medulla -n "__fish_medulla_using_subcommand generate; and __fish_seen_subcommand_from man" -s h -l help -d 'Print help'
complete -c medulla -n "__fish_medulla_using_subcommand generate; and __fish_seen_subcommand_from completions" -s h -l help -d 'Print help'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "run" -d 'Start a task in the background'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "ls" -d 'List tasks, here and on every remote'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "attach" -d 'Watch a task\'s screen, or work in it'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "screen" -d 'Print a task\'s screen'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "log" -d 'Print a transcript'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "search" -d 'Search every task\'s transcript'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "replay" -d 'Play a task\'s recording'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "export" -d 'Write a task\'s recording as asciicast v2'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "wait" -d 'Wait for a task to end, reach a state, or print something'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "answer" -d 'Answer the prompt that a task is waiting at, and no other'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "send" -d 'Submit a message to a task, or press keys in it'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "events" -d 'Follow changes of state, exits and tasks\' own notifications'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "explain" -d 'Say which evidence decided a task\'s state, and where its conversation comes from'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "rename" -d 'Give a task another name'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "kill" -d 'End the processes of tasks'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "resume" -d 'Start ended or lost tasks again'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "rm" -d 'Delete ended tasks, with their transcripts and recordings'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "prune" -d 'Delete the tasks that ended long ago'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "import" -d 'Make a finished task of an agent\'s session file'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "share" -d 'Print a read-only link to tasks'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "shares" -d 'List the shares that are open'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "unshare" -d 'End a share, and cut off its viewers'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "remote" -d 'Keep links to other machines, to see their tasks beside this one\'s'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "server" -d 'Look at, restart or stop the background server'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "relay" -d 'Run a relay, so that links work from anywhere'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "generate" -d 'Write man pages or shell completions'
complete -c medulla -n "__fish_medulla_using_subcommand help; and not __fish_seen_subcommand_from run ls attach screen log search replay export wait answer send events explain rename kill resume rm prune import share shares unshare remote server relay generate help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c medulla -n "__fish_medulla_using_subcommand help; and __fish_seen_subcommand_from remote" -f -a "add" -d 'Save a link under a name'
complete -c medulla -n "__fish_medulla_using_subcommand help; and __fish_seen_subcommand_from remote" -f -a "ls" -d 'List the remotes, and whether each can be reached'
complete -c medulla -n "__fish_medulla_using_subcommand help; and __fish_seen_subcommand_from remote" -f -a "rm" -d 'Forget a remote. Its share goes on until `medulla unshare` there'
complete -c medulla -n "__fish_medulla_using_subcommand help; and __fish_seen_subcommand_from server" -f -a "status" -d 'Describe the server; fails if none is running'
complete -c medulla -n "__fish_medulla_using_subcommand help; and __fish_seen_subcommand_from server" -f -a "restart" -d 'Replace the server with this program; tasks and viewers carry on'
complete -c medulla -n "__fish_medulla_using_subcommand help; and __fish_seen_subcommand_from server" -f -a "stop" -d 'Stop the server; refuses while tasks are running'
complete -c medulla -n "__fish_medulla_using_subcommand help; and __fish_seen_subcommand_from generate" -f -a "man" -d 'Write the man pages into a directory'
complete -c medulla -n "__fish_medulla_using_subcommand help; and __fish_seen_subcommand_from generate" -f -a "completions" -d 'Print the completion script for a shell'
