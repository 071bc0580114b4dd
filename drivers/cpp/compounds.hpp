// The shapes that have parts.
#pragma once

#include <tuple>

#include "scalars.hpp"

namespace pertinent {

constexpr std::size_t most_items = 100'000;

// A list, set or bag.
template <class S>
struct List : Shape {
    using Plain = std::vector<typename S::Plain>;

    template <class T>
    static constexpr bool holds_items() {
        if constexpr (passes<Growable, T>) {
            return S::template builds<typename T::value_type>;
        } else {
            return false;
        }
    }

    template <class T>
    static constexpr bool builds = holds_items<T>();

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
        static_assert(passes<Item, T>, "the result cannot be iterated");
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

template <class S>
struct Optional : Shape {
    using Plain = std::optional<typename S::Plain>;
    static constexpr bool takes_null = true;

    template <class T>
    static constexpr bool looks_behind = false;

    template <class T>
    static constexpr bool holds_item() {
        if constexpr (is_maybe<T>) {
            return S::template builds<Bare<Pointee<T>>>;
        } else {
            return is_pointer<T> && S::template builds<T>;
        }
    }

    template <class T>
    static constexpr bool builds = holds_item<T>();

    // A pointer is passed as the item is, and an optional holds the item.
    template <class T>
    static T build(const Json& wire) {
        using Inner = std::conditional_t<is_maybe<T>, Bare<Pointee<T>>, T>;
        return wire.items.empty() ? T() : T(S::template build<Inner>(wire.at(0)));
    }

    template <class T>
    static std::string read(T&& maybe) {
        static_assert(is_nullable<T>, "the result is neither an optional nor a pointer");
        return maybe ? '[' + pertinent::read<S>(std::forward<T>(maybe)) + ']' : "[]";
    }

    template <class T>
    static Native native() {
        using Inner = std::conditional_t<is_maybe<T>, Pointee<T>, T>;
        return Native{type_name<T>(), "", {result_native<S, Inner>().json()}}.noting("pointer",
                                                                                     is_pointer<T>);
    }
};

// A tuple or a record. `Fields::of` gives a tuple of its parts, and `Own` is its type, or void if
// none is named.
template <class Fields, class Own, class... S>
struct Record : Shape {
    using Parts = std::tuple<typename S::Plain...>;
    using Plain = std::conditional_t<std::is_void_v<Own>, Parts, Own>;
    using Positions = std::index_sequence_for<S...>;

    template <std::size_t At, class T>
    using Part = Bare<std::tuple_element_t<At, decltype(Fields::of(std::declval<T&>()))>>;

    template <class T>
    static constexpr bool is_alike() {
        if constexpr (passes<TupleSize, T>) {
            return std::tuple_size_v<T> == sizeof...(S);
        } else {
            return std::is_aggregate_v<T>;
        }
    }

    template <class T>
    static constexpr bool builds = std::is_void_v<Own> ? is_alike<T>() : std::is_same_v<T, Own>;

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
    template <class T, std::size_t... At>
    static T build(const Json& wire, std::index_sequence<At...> /*positions*/) {
        T whole{S::template build<Part<At, T>>(wire.at(At))...};
        if constexpr (std::is_aggregate_v<T>) {
            const auto parts = Fields::of(whole);
            const std::vector<const void*> places{&std::get<At>(parts)...};
            if (((At > 0 && places[At] < places[At - (At > 0)]) || ...)) {
                impossible("the `fields` of `" + type_name<T>() +
                           "` must be in the order of their declarations");
            }
        }
        return whole;
    }

    template <class Tuple, std::size_t... At>
    static std::string read(Tuple parts, std::index_sequence<At...> /*positions*/) {
        return array({pertinent::read<S>(std::get<At>(parts))...});
    }

    template <class T, std::size_t... At>
    static Native native(std::index_sequence<At...> /*positions*/) {
        return {type_name<T>(), "", {result_native<S, Part<At, T>>().json()...}};
    }
};

struct Entry {
    template <class T>
    static auto of(T& entry) {
        auto& [key, value] = entry;
        return std::tie(key, value);
    }
};

template <class Key, class Value>
struct Map : List<Record<Entry, void, Key, Value>> {
    using Plain = std::vector<std::pair<typename Key::Plain, typename Value::Plain>>;

    template <class T>
    static Native native() {
        return {type_name<T>(), "",
                Record<Entry, void, Key, Value>::template native<Bare<Item<T>>>().parts};
    }
};

}  // namespace pertinent
