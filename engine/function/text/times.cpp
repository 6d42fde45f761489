#include "function/text/times.h"

#include <cctype>
#include <chrono>
#include <clocale>
#include <ctime>

#include "core/error.h"
#include "function/ops/text.h"

namespace headrace::fn {

double parse_time(std::string_view text, const std::string& format) {
  static const locale_t english = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string ended(text);
  std::tm time{.tm_mday = 1};
  double fraction = 0;
  const char* rest = ended.c_str();
  // The C library has no %f.
  if (const size_t split = format.find("%f"); split == std::string::npos) {
    rest = strptime_l(rest, format.c_str(), &time, english);
  } else if (rest = strptime_l(rest, format.substr(0, split).c_str(), &time, english); rest != nullptr) {
    const char* digits = rest;
    for (double unit = 0.1; std::isdigit(static_cast<uint8_t>(*rest)) != 0; unit /= 10)
      fraction += unit * (*rest++ - '0');
    rest = rest == digits ? nullptr : strptime_l(rest, format.c_str() + split + 2, &time, english);
  }
  using namespace std::chrono;
  const year_month_day date{year(time.tm_year + 1900), month(time.tm_mon + 1), day(time.tm_mday)};
  if (rest != ended.data() + ended.size() || !date.ok())
    fail("{} is not a time of the form {}.", in_quotes(text), in_quotes(format));
  const seconds since = sys_days(date).time_since_epoch() + hours(time.tm_hour) + minutes(time.tm_min) +
                        seconds(time.tm_sec - time.tm_gmtoff);
  return static_cast<double>(since.count()) + fraction;
}

}  // namespace headrace::fn
