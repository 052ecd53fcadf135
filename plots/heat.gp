# A heat map. The data has one block for each column: row, value, low, high.
set rmargin at screen 1 - 120.0 / width
set xlabel x_label offset 0, 0.5
set cblabel value_label offset 1.5, 0
set xrange [-0.5:count - 0.5]
set yrange [row_count - 0.5:-0.5]
set border 0
set xtics scale 0 ()
set ytics scale 0 ()
do for [i = 1:count:1 + count / 33] { set xtics add (names[i] i - 1) }
do for [i = 1:row_count:1 + row_count / 25] { set ytics add (rows[i] i - 1) }
if (slanted) { set xtics rotate by 45 right }
set palette defined (0 "#440154", 1 "#3B528B", 2 "#21918C", 3 "#5EC962", 4 "#FDE725")
number(value) = count > 12 || row_count > 16 ? "" : sprintf(value < 999.5 ? "%.3g" : "%.0f", value)
plot for [i = 1:count] data index i - 1 using (i - 1):1:(0.48):(0.48):($2 * scale) with boxxyerror \
         fillstyle solid noborder linecolor palette notitle, \
     for [i = 1:count] data index i - 1 using (i - 1):1:(number($2 * scale)):($2 * scale > middle ? 0 : 0xFFFFFF) \
         with labels textcolor rgb variable notitle
