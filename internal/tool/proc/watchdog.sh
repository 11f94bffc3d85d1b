# Reads lines of "sessions|wills" until the owner's end of the pipe closes for
# whatever reason. Then kills the last line's sessions, and every process that has
# the variable $1 in its environment, and runs the program $2 for each will.
trap '' HUP INT TERM PIPE
last=
while read -r line; do last=$line; done
sessions=${last%%|*} wills=${last#*|}

left() {
	if [ -r /proc/self/stat ]; then
		{
			grep -lsF "$1=" /proc/[0-9]*/environ
			for s in $sessions; do grep -lsE "\) [^Z] [0-9]+ [0-9]+ $s " /proc/[0-9]*/stat; done
		} | cut -d / -f 3
	else
		ps -axEww -o pid= -o command= | awk -v name="$1" 'index($0, name "=") { print $1 }'
	fi
}

for s in $sessions; do kill -s KILL -- "-$s"; done
for _ in 1 2 3 4 5 6 7 8 9 10; do
	pids=$(left "$1")
	[ -n "$pids" ] || break
	for pid in $pids; do kill -s KILL "$pid"; done
done
for will in $wills; do "$2" "${will%%:*}" "${will#*:}"; done
