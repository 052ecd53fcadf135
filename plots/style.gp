# The look of every figure. The palette is Okabe and Ito's, which colour-blind readers can tell apart.
array palette[8] = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222", "#C9BD2C"]
colour(n) = n > 0 ? palette[(n - 1) % 8 + 1] : "#8A8F98"
set terminal unknown
set border 3 linecolor rgb "#5B6068"
set tics out nomirror scale 0.6, 0.3 textcolor rgb "#33373D"
set style line 100 linecolor rgb "#E3E5E8" linewidth 1
set xtics offset 0, 0.3
set pointintervalbox 0.001 # no white gap in error bars; gnuplot 5 takes 0 for 1

# Margins in pixels, so that the three formats agree whatever their fonts measure.
set label 1 heading at screen 16.0 / width, screen 1 - 20.0 / height left font "sans-serif bold"
set tmargin at screen 1 - (28.0 + 18 * heading_lines) / height
set bmargin at screen (58.0 + 18 * key_lines) / height
set lmargin at screen 1.0 * left_margin / width
set rmargin at screen 1 - 28.0 / width
set key at screen 12.0 / width, screen (8.0 + 18 * key_lines) / height left top vertical \
    maxrows (key_lines > 0 ? key_lines : 1) Left reverse samplen 2.5 noenhanced
