// The part of fmt that its own library holds, compiled once from its headers. The plugin then needs no libfmt, and no
// other file pays for fmt's header-only mode, which would compile all of this again in each.
#include <fmt/format-inl.h>

#include <locale>

// fmt 12 moved locale_ref out of `detail`.
using namespace fmt;
using namespace fmt::detail;

// These templates are declared in format.h, but defined only in format-inl.h.
template dragonbox::decimal_fp<float> fmt::detail::dragonbox::to_decimal(float) noexcept;
template dragonbox::decimal_fp<double> fmt::detail::dragonbox::to_decimal(double) noexcept;
template thousands_sep_result<char> fmt::detail::thousands_sep_impl<char>(locale_ref);
template char fmt::detail::decimal_point_impl<char>(locale_ref);
template std::locale locale_ref::get<std::locale>() const;
