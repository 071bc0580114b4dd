// The shapes that have parts: lists, optionals, records and maps.
//
// A shape converts between a form of value in the protocol and the program's C++ types. It can
// `build` an argument of each type that it `builds`, `read` a result as JSON, and give the `native`
// that describes a type. scalars.hpp has the details. `S` is the shape of a part.
#pragma once

#include <tuple>

#include "scalars.hpp"

namespace pertinent {

// The most items that are read from a result. No test expects so many, and a range that never ends
// must not fill the memory.
constexpr std::size_t most_items = 100'000;

// A list, set or bag.
template <class S>
struct List : Shape {
    using DefaultType = std::vector<typename S::DefaultType>;

    template <class T>
    static constexpr bool can_build() {
        if constexpr (is_detected<Growable, T>) {
            return S::template builds<typename T::value_type>;
        } else {
            return false;
        }
    }

    template <class T>
    static constexpr bool builds = can_build<T>();

    template <class T>
    static T build(const Json& wire) {
        T items;
        for (const Json& item : wire.items) {
            items.insert(items.end(), S::template build<typename T::value_type>(item));
        }
        return items;
    }

    template <class T>
    static std::string read(T&& range) {
        static_assert(is_detected<Item, T>, "the result cannot be iterated");
        std::vector<std::string> items;
        for (auto&& item : range) {
            if (items.size() == most_items) {
                unfit("more than " + std::to_string(most_items) + " items");
            }
            items.push_back(pertinent::read<S>(item));
        }
        return array(items);
    }

    template <class T>
    static Native native() {
        return {type_name<T>(), "", {result_native<S, Item<T>>().json()}};
    }
};

// A value that may be missing, as an optional or a pointer. On the wire it is `[]` or `[item]`.
template <class S>
struct Optional : Shape {
    using DefaultType = std::optional<typename S::DefaultType>;
    static constexpr bool takes_null = true;

    template <class T>
    static constexpr bool dereferences = false;

    template <class T>
    static constexpr bool can_build() {
        if constexpr (is_optional<T>) {
            return S::template builds<Bare<Pointee<T>>>;
        } else {
            return is_pointer<T> && S::template builds<T>;
        }
    }

    template <class T>
    static constexpr bool builds = can_build<T>();

    // An optional wraps the item. A pointer is itself what the item's shape builds.
    template <class T>
    static T build(const Json& wire) {
        using Inner = std::conditional_t<is_optional<T>, Bare<Pointee<T>>, T>;
        return wire.items.empty() ? T() : T(S::template build<Inner>(wire.at(0)));
    }

    template <class T>
    static std::string read(T&& maybe) {
        static_assert(is_nullable<T>, "the result is neither an optional nor a pointer");
        return maybe ? '[' + pertinent::read<S>(std::forward<T>(maybe)) + ']' : "[]";
    }

    template <class T>
    static Native native() {
        using Inner = std::conditional_t<is_optional<T>, Pointee<T>, T>;
        const Native whole{type_name<T>(), "", {result_native<S, Inner>().json()}};
        return whole.noting("pointer", is_pointer<T>);
    }
};

inline bool is_ascending(const std::vector<const void*>& addresses) {
    for (std::size_t index = 1; index < addresses.size(); ++index) {
        if (addresses[index] < addresses[index - 1]) {
            return false;
        }
    }
    return true;
}

// A tuple or a record. The generated `Fields::of` gives a tuple of the parts of a value. `Named` is
// the type that the binding names for it, or void if it names none.
template <class Fields, class Named, class... S>
struct Record : Shape {
    using Parts = std::tuple<typename S::DefaultType...>;
    using DefaultType = std::conditional_t<std::is_void_v<Named>, Parts, Named>;
    using Positions = std::index_sequence_for<S...>;

    // The type of one part of a `T`.
    template <std::size_t Position, class T>
    using Part = Bare<std::tuple_element_t<Position, decltype(Fields::of(std::declval<T&>()))>>;

    // The fields of an aggregate cannot be counted, so any aggregate is taken to match.
    template <class T>
    static constexpr bool has_matching_parts() {
        if constexpr (is_detected<TupleSize, T>) {
            return std::tuple_size_v<T> == sizeof...(S);
        } else {
            return std::is_aggregate_v<T>;
        }
    }

    template <class T>
    static constexpr bool builds =
        std::is_void_v<Named> ? has_matching_parts<T>() : std::is_same_v<T, Named>;

    template <class T>
    static T build(const Json& wire) {
        return build<T>(wire, Positions{});
    }

    template <class T>
    static std::string read(T&& whole) {
        return read(Fields::of(whole), Positions{});
    }

    template <class T>
    static Native native() {
        return native<T>(Positions{});
    }

private:
    template <class T, std::size_t... Position>
    static T build(const Json& wire, std::index_sequence<Position...> /*positions*/) {
        T whole{S::template build<Part<Position, T>>(wire.at(Position))...};

        // Braces fill an aggregate in the order of its declarations. If the binding lists the
        // fields in another order, their addresses show that the values have been mixed up.
        if constexpr (std::is_aggregate_v<T>) {
            const auto parts = Fields::of(whole);
            const std::vector<const void*> addresses{&std::get<Position>(parts)...};
            if (!is_ascending(addresses)) {
                impossible("the `fields` of `" + type_name<T>() +
                           "` must be in the order of their declarations");
            }
        }
        return whole;
    }

    template <class Tuple, std::size_t... Position>
    static std::string read(Tuple parts, std::index_sequence<Position...> /*positions*/) {
        return array({pertinent::read<S>(std::get<Position>(parts))...});
    }

    template <class T, std::size_t... Position>
    static Native native(std::index_sequence<Position...> /*positions*/) {
        return {type_name<T>(), "", {result_native<S, Part<Position, T>>().json()...}};
    }
};

// The `Fields` of an entry of a map.
struct Entry {
    template <class T>
    static auto of(T& entry) {
        auto& [key, value] = entry;
        return std::tie(key, value);
    }
};

// A map, which crosses the wire as a list of pairs.
template <class Key, class Value>
struct Map : List<Record<Entry, void, Key, Value>> {
    using DefaultType =
        std::vector<std::pair<typename Key::DefaultType, typename Value::DefaultType>>;

    template <class T>
    static Native native() {
        const Native entry = Record<Entry, void, Key, Value>::template native<Bare<Item<T>>>();
        return {type_name<T>(), "", entry.parts};
    }
};

}  // namespace pertinent
