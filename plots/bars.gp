# Horizontal bars. The data has one block for each stacked part: row, value, low, high, where the part starts.
set xlabel value_label offset 0, 0.5
set yrange [row_count - 0.4:-0.6]
set ytics scale 0 ()
do for [i = 1:row_count] { set ytics add (rows[i] i - 1) }
set grid xtics linestyle 100
set errorbars 1.5
reach(n) = (count == 1 && valid(n) ? column(n) : column(2) + column(5)) * scale
plot for [i = 1:count] data index i - 1 using ($5 * scale):1:($5 * scale):(($5 + $2) * scale):($1 - 0.33):($1 + 0.33) \
         with boxxyerror fillstyle solid (i > 8 ? 0.45 : 1) noborder \
         fillcolor rgb colour(colours[i]) title names[i], \
     data index 0 using (reach(2)):1:(reach(3)):(reach(4)) with xerrorbars \
         pointtype -1 linecolor rgb (count == 1 ? 0x222222 : 0xFF000000) notitle
