# shellcheck shell=bash
# Times a script's Java program, ${program[@]}, alone, recorded and under JFR.
# JAVA_HOME picks another JDK.
# shellcheck source=stress/bench/bench.sh
. "${top_srcdir:?}/stress/bench/bench.sh"

[[ ${JAVA_HOME:-no} == no ]] || PATH=$JAVA_HOME/bin:$PATH
# On one CPU, the JVM would choose another collector.
java=(java -XX:+UseG1GC -Xms512m -Xmx512m -cp "$tmp")
program=()
# bench_together gives each command a $tmp of its own.
files=$tmp

# JFR with only its allocation samples, at the rate of its "profile" settings.
cat >"$files/allocation.jfc" <<'END'
<?xml version="1.0" encoding="UTF-8"?>
<configuration version="2.0">
  <event name="jdk.ObjectAllocationSample">
    <setting name="enabled">true</setting>
    <setting name="throttle">300/s</setting>
    <setting name="stackTrace">true</setting>
  </event>
</configuration>
END

plain() { "${java[@]}" "${program[@]}"; }
ours() {
	"$top_builddir/heaptally" run -q --host=jvm -o "$files/r.htr" -- \
		"${java[@]}" "${program[@]}"
}
agent() {
	"${java[@]}" "-agentpath:$top_builddir/heaptally-jvm.so=record=$files/a.htr" \
		"${program[@]}"
}
jfr() {
	"${java[@]}" \
		"-XX:StartFlightRecording=settings=$files/allocation.jfc,filename=$files/r.jfr" \
		"${program[@]}"
}

# prepare NAME CLASS: compiles it, or says why NAME is skipped.
prepare() {
	if [[ ! -f $top_builddir/heaptally-jvm.so ]]; then
		bench_report --skip "$1" "not installed: a JDK"
		return 1
	fi
	bench_have "$1" java javac || return 1
	javac -d "$tmp" "$top_srcdir/stress/bench/jvm/$2.java" ||
		bench_die "$2.java does not compile"
}

# measure NAME TARGET FUNCTION: the profile must name that.
measure() {
	bench_time plain ours agent jfr
	[[ $("$top_builddir/heaptally" export --format=folded \
		--profile=allocated "$files/r.htr" 2>/dev/null) == *"$3"* ]] ||
		bench_die "$1: the host took no samples"
	bench_compare "$1, --host=jvm / alone" ours plain "$2"
	bench_compare "$1, -agentpath / alone" agent plain "$2"
	bench_compare "$1, JFR's allocation samples / alone" jfr plain
	bench_compare "$1, --host=jvm / JFR" ours jfr '<= 1'
	bench_together plain ours
	bench_compare "$1, --host=jvm / alone, sharing a CPU" ours plain "$2"
}
