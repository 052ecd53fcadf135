/* A trend as a page. */
#pragma once

#include "harness/analysis/gate/trend.h"
#include "harness/report/page.h"

Page trend_create_page(const Trend *trend);
