# The same plot, three times. `width` and `height` are in screen pixels.
set terminal svg size width, height dynamic noenhanced font "sans-serif,12" background "white"
set output "./" . name . ".svg"
replot
set label 1 font "sans-serif:Bold"
set terminal pngcairo size 2 * width, 2 * height noenhanced font "sans-serif,9" fontscale 2 linewidth 2 pointscale 2
set output "./" . name . ".png"
replot
set terminal pdfcairo size width / 96.0, height / 96.0 noenhanced font "sans-serif,9" fontscale 0.75 linewidth 1.3 pointscale 0.75
set output "./" . name . ".pdf"
replot
unset output
