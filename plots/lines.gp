# Lines with 95% bands. The data has one block for each series: x, value, low, high.
set xlabel x_label offset 0, 0.5
set ylabel value_label
set grid xtics ytics linestyle 100
set errorbars small
end(n) = (valid(n) ? column(n) : column(2)) * scale
plot for [i = 1:count] data index i - 1 using 1:(end(3)):(end(4)) with filledcurves \
         fillstyle transparent solid 0.18 noborder linecolor rgb colour(colours[i]) notitle, \
     for [i = 1:count] data index i - 1 using 1:($2 * scale):(end(3)):(end(4)) with yerrorbars \
         pointtype -1 linecolor rgb colour(colours[i]) notitle, \
     for [i = 1:count] data index i - 1 using 1:($2 * scale) with linespoints \
         linecolor rgb colour(colours[i]) linewidth (colours[i] ? 2 : 1.6) dashtype dashes[i] \
         pointtype points[i] pointsize point_size title names[i]
