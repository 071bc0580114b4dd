// Performs calls on C++ code for pertinent, and reports what happened. It never judges.
//
// The protocol is in docs/protocol.md. This is the part that is the same for every binding. The
// program around it is generated, and leaves each choice of a type to the compiler. Each type that
// it chooses is noted before `main` starts, by a variable that comes into being along with the code
// that uses the type.
#pragma once

#include "compounds.hpp"
#include "objects.hpp"

namespace pertinent {

template <int Definition, int At, Native (*Describe)()>
inline const bool noted = note(Definition, At, Describe().json());

template <class S, class T, bool IsExact>
Native argument_native() {
    return S::template native<T>().noting("exact", IsExact);
}

// An argument of the type that is given.
template <int Definition, int At, class S, class T = typename S::Plain, bool IsExact = true>
T exact() {
    static_cast<void>(noted<Definition, At, argument_native<S, T, IsExact>>);
    return S::template build<T>(argument(At));
}

// An argument of the type that the call asks for. It has no copies, so that no template can keep it
// as it is.
template <int Definition, int At, class S>
struct Argument {
    Argument() = default;
    Argument(const Argument&) = delete;
    Argument& operator=(const Argument&) = delete;

    template <class T, std::enable_if_t<S::template builds<std::remove_cv_t<T>>, int> = 0>
    operator T() const {
        return exact<Definition, At, S, std::remove_cv_t<T>, false>();
    }
};

// `(call, Nothing{})` is a `Returned`, unless the call is void.
struct Nothing {};

template <class T>
struct Returned {
    T&& value;
};

template <class T>
Returned<T> operator,(T&& value, Nothing /*nothing*/) {
    return {std::forward<T>(value)};
}

template <class T>
bool equals(const T& value, const Json& sentinel) {
    if constexpr (is_nullable<T>) {
        if (!value) {
            return sentinel.is("null");
        }
    }
    if constexpr (std::is_same_v<T, bool>) {
        return sentinel.is(value ? "true" : "false");
    } else if constexpr (std::is_arithmetic_v<T>) {
        const bool is_number = sentinel.kind == Json::Kind::word && sentinel.text.back() <= '9';
        return is_number && value == static_cast<T>(std::stoll(sentinel.text));
    } else if constexpr (is_string<T>) {
        return sentinel.kind == Json::Kind::string && std::string_view(value) == sentinel.text;
    } else {
        return false;
    }
}

template <class T>
void check_sentinels(const T& value) {
    for (std::size_t at = 0; at < sentinels().items.size(); ++at) {
        if (equals(value, sentinels().at(at))) {
            throw Answer{"{\"sentinel\":" + std::to_string(at) + '}'};
        }
    }
}

// Its notes say what a test must do to come to the value, and which sentinels it can be.
template <class S, class T>
Native whole_native() {
    if constexpr (std::is_void_v<T>) {
        return {"void"};
    } else if constexpr (is_future<T>) {
        return whole_native<S, decltype(std::declval<T&>().get())>().noting("future");
    } else {
        using Value = Bare<T>;
        return result_native<S, T>()
            .noting("nullable", is_nullable<T>)
            .noting("optional", is_maybe<T>)
            .noting("boolean", std::is_same_v<Value, bool>)
            .noting("number", std::is_arithmetic_v<Value> && !std::is_same_v<Value, bool>)
            .noting("string", is_string<T>);
    }
}

template <int Definition, class S>
std::string outcome(Nothing /*nothing*/) {
    static_assert(std::is_same_v<S, Unit>,
                  "the call returns nothing, but the specification has a result for it");
    return "null";
}

template <int Definition, class S, class T>
std::string outcome(Returned<T> returned) {
    if constexpr (is_future<T>) {
        return outcome<Definition, S>((returned.value.get(), Nothing{}));
    } else {
        check_sentinels(returned.value);
        return read<S>(std::forward<T>(returned.value));
    }
}

// Answers the call in hand with what it has returned.
template <int Definition, class S, class T>
void finish(Returned<T> returned) {
    static_cast<void>(noted<Definition, result_position, whole_native<S, T>>);
    reply(outcome<Definition, S>(Returned<T>{std::forward<T>(returned.value)}));
}

template <int Definition, class S>
void finish(Nothing nothing) {
    reply(outcome<Definition, S>(nothing));
}

template <class T>
auto* held_in() {
    if constexpr (is_future<T>) {
        return held_in<decltype(std::declval<T&>().get())>();
    } else if constexpr (std::is_reference_v<T> || !is_maybe<T>) {
        return static_cast<Bare<T>*>(nullptr);
    } else {
        return held_in<Bare<Pointee<T>>>();
    }
}

// What is held for each object that `Make` creates.
template <class Make>
using Held = std::remove_pointer_t<decltype(held_in<std::invoke_result_t<Make>>())>;

template <int Class, class Own, class Make>
void adopt_made(Object<Class, Own> objects, Make make) {
    using Made = decltype(make());
    if constexpr (std::is_reference_v<Made>) {
        objects.adopt(make(), handle().text);
    } else if constexpr (is_nullable<Made> && !(std::is_same_v<Made, Own> && is_maybe<Made>)) {
        Made made = make();
        check_sentinels(made);
        if (!made) {
            unfit(is_maybe<Made> ? "std::nullopt" : "nullptr");
        }
        if constexpr (is_maybe<Made>) {
            objects.adopt(lasting(new Own(std::move(*made))), handle().text);
        } else {
            objects.adopt(lasting(new Own(std::move(made))), handle().text);
        }
    } else {
        objects.adopt(lasting(new Own(make())), handle().text);
    }
}

template <class Objects, class Made>
Native creation_native() {
    using Own = std::remove_pointer_t<typename Objects::Plain>;
    return std::is_same_v<Made, Own> && is_maybe<Made> ? Native{type_name<Made>()}
                                                       : whole_native<Unit, Made>();
}

// Answers the call in hand by making an object. It is made in its place, so it need not be movable.
template <int Definition, class Objects, class Make>
void create(Make make) {
    static_assert(!std::is_void_v<decltype(make())>, "the call gives no object");
    static_cast<void>(
        noted<Definition, result_position, creation_native<Objects, decltype(make())>>);
    // After an error in `make`, GCC takes both branches. So nothing here may recur, or it would
    // never end.
    if constexpr (is_future<decltype(make())> && !std::is_reference_v<decltype(make())>) {
        adopt_made(Objects{}, [&] { return make().get(); });
    } else {
        adopt_made(Objects{}, make);
    }
    reply();
}

template <class Type>
bool is_current() {
    try {
        throw;
    } catch (const Type&) {
        return true;
    } catch (...) {
        return false;
    }
}

}  // namespace pertinent
