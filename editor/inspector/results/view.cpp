#include "view.hpp"

#include <algorithm>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <variant>

#include "../support/text.hpp"

namespace tp::inspector {
namespace {

constexpr std::array kFieldNames{"_", "x1", "y1", "x2", "y2",    "cx",    "cy",
                                 "w", "h",  "x",  "y",  "score", "class", "scores"};

struct Option {
    std::string_view name;
    std::variant<Extents View::*, std::string View::*, std::vector<Field> View::*, bool View::*, double View::*,
                 int View::*, View::Activation View::*, View::Skeleton View::*>
        member;
    /// The range of a number.
    int least = 0;
    int most = 1;
};

constexpr std::array kOptions{Option{"shape", &View::shape},           Option{"over", &View::over},
                              Option{"columns", &View::columns},       Option{"transposed", &View::transposed},
                              Option{"normalised", &View::normalised}, Option{"heatmaps", &View::heatmaps},
                              Option{"skeleton", &View::skeleton},     Option{"scores", &View::scores},
                              Option{"classes", &View::classes},       Option{"points", &View::points},
                              Option{"activation", &View::activation}, Option{"threshold", &View::threshold},
                              Option{"overlap", &View::overlap},       Option{"top", &View::top, 1, 100},
                              Option{"rate", &View::rate, 1, 384000},  Option{"window", &View::window, 1, 1 << 24},
                              Option{"hop", &View::hop, 1, 1 << 24}};

[[noreturn]] void refuse(std::string_view given, const std::string& reason) {
    throw std::invalid_argument("'" + std::string(given.substr(0, 100)) + "' " + reason);
}

/// Splits text at each separator that no backslash precedes.
std::vector<std::string> split_escaped(std::string_view text, char separator) {
    std::vector<std::string> parts(1);
    for (size_t at = 0; at < text.size(); ++at) {
        if (text[at] == separator) {
            parts.emplace_back();
        } else {
            parts.back() += text[text[at] == '\\' && at + 1 < text.size() ? ++at : at];
        }
    }
    return parts;
}

template <typename Enum, size_t Count>
Enum named(std::string_view name, const std::array<const char*, Count>& names, const char* what) {
    std::string all;
    for (size_t i = 0; i < Count; ++i) {
        if (name == names[i]) return static_cast<Enum>(i);
        all += (i == 0 ? "" : i + 1 < Count ? ", " : " or ") + std::string(names[i]);
    }
    refuse(name, sprint("is no %s; give %s", what, all.c_str()));
}

/// Reads an option's value into its member.
struct Reader {
    const Option& option;
    const std::string& text;

    void operator()(Extents& shape) const { shape = parse_view_shape(text); }
    void operator()(std::string& name) const { name = text; }
    void operator()(std::vector<Field>& columns) const { columns = parse_columns(text); }
    void operator()(View::Activation& value) const {
        value = named<View::Activation>(text, kActivationNames, "activation");
    }
    void operator()(View::Skeleton& value) const { value = named<View::Skeleton>(text, kSkeletonNames, "skeleton"); }
    void operator()(bool& flag) const {
        if (!text.empty()) refuse(option.name, "takes no value; leave it out to turn it off");
        flag = true;
    }
    template <typename Number>
    void operator()(Number& number) const {
        std::istringstream stream(text);
        stream.imbue(std::locale::classic());
        if (stream >> number && stream.eof() && number >= option.least && number <= option.most) return;
        refuse(option.name, "must be a number from " + std::to_string(option.least) + " to " +
                                std::to_string(option.most) + ", but is '" + text.substr(0, 100) + "'");
    }
};

/// Gives the text that follows an option's name.
struct Writer {
    std::string operator()(bool /*flag*/) const { return ""; }
    std::string operator()(const std::vector<Field>& columns) const { return "=" + columns_text(columns); }
    std::string operator()(View::Activation value) const { return (*this)(kActivationNames, value); }
    std::string operator()(View::Skeleton value) const { return (*this)(kSkeletonNames, value); }
    std::string operator()(int number) const { return "=" + std::to_string(number); }
    std::string operator()(double number) const { return "=" + Values{TP_FLOAT64, {}, &number}.text(0); }
    std::string operator()(const Extents& shape) const {
        std::string text;
        for (const int64_t extent : shape) text += (text.empty() ? "=" : "x") + std::to_string(extent);
        return text;
    }
    std::string operator()(const std::string& name) const {
        std::string text = "=";
        for (const char letter : name) text += std::string(letter == ',' || letter == '\\' ? 1 : 0, '\\') + letter;
        return text;
    }
    template <typename Names, typename Enum>
    std::string operator()(const Names& names, Enum value) const {
        return std::string("=") + names[static_cast<size_t>(value)];
    }
};

}  // namespace

std::string view_key(std::string_view tensor) {
    return std::string(tensor) + ": view";
}

View parse_view(std::string_view text) {
    const std::vector<std::string> parts = split_escaped(text, ',');
    View view{named<View::Kind>(parts[0], kViewNames, "view")};
    std::array<const char*, kOptions.size()> names{};
    for (size_t i = 0; i < names.size(); ++i) names[i] = kOptions[i].name.data();
    for (size_t i = 1; i < parts.size(); ++i) {
        const size_t equals = parts[i].find('=');
        const Option& option = kOptions[named<size_t>(parts[i].substr(0, equals), names, "option of a view")];
        const std::string value = equals == std::string::npos ? "" : parts[i].substr(equals + 1);
        std::visit([&](auto member) { Reader{option, value}(view.*member); }, option.member);
    }
    return view;
}

std::vector<Field> parse_columns(std::string_view text) {
    std::vector<Field> columns;
    for (const std::string& name : split_escaped(text, ':')) {
        const auto field = named<Field>(name, kFieldNames, "column");
        if (field != Field::Skip && std::count(columns.begin(), columns.end(), field) > 0)
            refuse(name, "names two columns; write _ for one to skip");
        if (!columns.empty() && columns.back() == Field::Scores) refuse("scores", "must be the last column");
        columns.push_back(field);
    }
    return columns;
}

Extents parse_view_shape(std::string_view text) {
    constexpr std::string_view kSeparators = "x×,[] ";
    std::string spaced(text);
    std::replace_if(
        spaced.begin(), spaced.end(), [&](char letter) { return kSeparators.find(letter) != std::string_view::npos; },
        ' ');
    std::istringstream stream(spaced);
    stream.imbue(std::locale::classic());
    Extents shape;
    bool valid = true;
    while (valid && !stream.eof() && !(stream >> std::ws).eof())
        valid = stream >> shape.emplace_back() && (shape.back() > 0 || shape.back() == -1);
    if (!valid || shape.size() > TP_MAX_RANK || std::count(shape.begin(), shape.end(), -1) > 1)
        refuse(text, "is no shape; give up to 8 sizes, such as 468x3, of which one may be -1");
    return shape;
}

std::string view_text(const View& view) {
    const View defaults;
    std::string text = kViewNames[static_cast<size_t>(view.kind)];
    for (const Option& option : kOptions) {
        const auto write = [&](auto member) {
            if (view.*member != defaults.*member) text += "," + std::string(option.name) + Writer()(view.*member);
        };
        std::visit(write, option.member);
    }
    return text;
}

std::string columns_text(const std::vector<Field>& columns) {
    std::string text;
    for (const Field field : columns)
        text += (text.empty() ? "" : ":") + std::string(kFieldNames[static_cast<size_t>(field)]);
    return text;
}

Values reshaped(Values values, const Extents& shape) {
    if (shape.empty()) return values;
    const bool has_free = std::count(shape.begin(), shape.end(), -1) > 0;
    // Dividing cannot overflow, as a product of the user's sizes could.
    int64_t rest = values.count();
    bool divides = true;
    for (const int64_t extent : shape) {
        divides = divides && rest % std::abs(extent) == 0;
        rest /= std::abs(extent);
    }
    if (!divides || (!has_free && rest != 1)) {
        throw std::invalid_argument("the shape " + shape_text(shape) + " does not hold the " +
                                    std::to_string(values.count()) + " elements of " + shape_text(values.shape));
    }
    values.shape = shape;
    std::replace(values.shape.begin(), values.shape.end(), int64_t{-1}, rest);
    return values;
}

}  // namespace tp::inspector
