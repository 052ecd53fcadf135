#pragma once

/* Prints the bash function _mpimeter_words, which completion.bash describes and calls. */
void completion_print_words(void);
