# Draws the benchmark's latency.dat.
set terminal svg size 720,380 font "sans,13" background "white"
set output "latency.svg"
set title "Cost of a single read, with the fences that time it"
set logscale x
set xrange [2:100000]
set yrange [0:*]
set xtics ("p50" 2, "p90" 10, "p99" 100, "p99.9" 1000, "p99.99" 10000, "p99.999" 100000)
set ylabel "ns"
set rmargin 6
set grid
set key top left reverse Left noenhanced
plot for [column=2:5] "latency.dat" using 1:column with lines linewidth 2 \
    linecolor rgb word("- #999999 #0072b2 #009e73 #d55e00", column) title columnheader
