// A call of each shape, so that the linters see the templates as a generated program has them. It
// is never run.

#include <future>
#include <map>

#include "driver.hpp"
#include "exported.hpp"
#include "numbers.hpp"

namespace pertinent {
namespace {

enum class Colour : char { red };

struct Colours {
    static constexpr std::pair<const char*, Colour> all[] = {{"red", Colour::red}};
};

// Builds an argument of the shape `S` as a `T`, and reads it back as a result.
template <class S, class T>
void echo() {
    const auto same = [](T value) { return value; };
    finish<0, S>((same(Argument<0, 0, S>()), Nothing{}));
}

}  // namespace

void use_each_shape() {
    echo<Integer, unsigned short>();
    echo<Number<Decimal, float>, float>();
    echo<Boolean, bool>();
    echo<Character, char>();
    echo<Text, const char*>();
    echo<Captured, std::string>();
    echo<Enumeration<Colours>, Colour>();
    echo<List<Optional<Integer>>, std::vector<std::optional<int>>>();
    echo<Map<Text, Integer>, std::map<std::string, long>>();

    const auto make = [] { return std::make_shared<int>(); };
    using Objects = Object<0, Held<decltype(make)>>;
    create<0, Objects>(make);
    echo<Objects, std::shared_ptr<int>>();
    finish<0, Unit>((std::future<void>(), Nothing{}));
}

}  // namespace pertinent
