#!/bin/sh
# Does onert's scheduler beat each backend alone? Usage: scheduler_experiment.sh MODEL BACKEND...
# It needs only a tflite_run on the PATH: ONE's, or the link from `nnlap compat --link`.
set -eu

model=$1
shift
all=$(echo "$*" | tr ' ' ';')
export USE_NNAPI=1 COUNT=20

mean() {
  env "$@" tflite_run -w 3 "$model" > run.txt
  awk '/^- MEAN / { print $4 }' run.txt
}

rm -f exec_time.json
for _ in "$@" transfers; do
  mean BACKENDS="$all" USE_SCHEDULER=1 PROFILING_MODE=1 EXECUTOR=Dataflow > /dev/null
  echo "exec_time.json has $(wc -c < exec_time.json) bytes"
done

: > times.txt
for executor in Parallel Linear; do
  time=$(mean BACKENDS="$all" USE_SCHEDULER=1 EXECUTOR=$executor GRAPH_DOT_DUMP=1)
  echo "$executor scheduled: $time ms" >> times.txt
  for backend in "$@"; do
    time=$(mean BACKENDS="$backend" EXECUTOR=$executor)
    echo "$executor $backend: $time ms" >> times.txt
  done
done
cat times.txt

awk '{ kind = ($2 == "scheduled:"); if (!(kind in best) || $3 < best[kind]) best[kind] = $3 }
     END { printf "the scheduled run is %.2f times as fast as the best backend\n", best[0] / best[1] }' times.txt
