#pragma once

#define MPIMETER_VERSION "0.2.0"
