package pertinent.driver;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import javax.lang.model.element.Element;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.ExecutableType;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.Types;

/**
 * Chooses the method or constructor that a call means, when some of its arguments are known only by
 * their shapes, such as "integer". Each overload has a rank, and the lowest is the likeliest.
 */
record Overloads(Mirrors mirrors, Fitting fitting) {
    /**
     * The rank that varargs add. They lose to a type that is meant for a shape, but beat {@code
     * Object}.
     */
    private static final int SPREAD = Fitting.GENERAL / 2;

    /**
     * What is known of an argument.
     *
     * @param shape its shape if it is a parameter of the binding's source, or else null
     * @param type its Java type if it has no shape and that is known, or else null
     */
    record Argument(Json shape, TypeMirror type) {}

    /**
     * An overload that could be meant.
     *
     * @param spreads whether the last arguments are passed as varargs
     * @param types the type, as source, to give each argument that has a shape
     * @param takesElement whether a parameter is an {@code Object} that stands for an element of
     *     the receiver
     */
    record Choice(
            ExecutableElement member,
            boolean spreads,
            List<String> types,
            int rank,
            boolean takesElement) {}

    /** The type, among a member's parameters, that takes the argument at a position. */
    static TypeMirror parameterFor(
            int position, List<? extends TypeMirror> parameters, boolean spreads) {
        int last = parameters.size() - 1;
        if (spreads && position >= last) {
            return ((ArrayType) parameters.get(last)).getComponentType();
        }
        return parameters.get(position);
    }

    /**
     * All that could be meant, the likeliest first. The name of a constructor is {@code <init>}.
     */
    List<Choice> choices(DeclaredType receiver, String name, List<Argument> arguments) {
        List<Choice> choices = new ArrayList<>();
        for (Element member :
                mirrors.elements().getAllMembers((TypeElement) receiver.asElement())) {
            if (member instanceof ExecutableElement method
                    && member.getSimpleName().contentEquals(name)
                    && mirrors.isVisible(member)) {
                int count = method.getParameters().size();
                if (count == arguments.size()) {
                    choices.add(choice(receiver, method, arguments, /* spreads= */ false));
                }
                if (method.isVarArgs() && count - 1 <= arguments.size()) {
                    choices.add(choice(receiver, method, arguments, /* spreads= */ true));
                }
            }
        }

        choices.removeIf(Objects::isNull);
        choices.sort(
                Comparator.comparing(Choice::rank)
                        .thenComparing(choice -> choice.member().toString()));
        return choices;
    }

    /** Tries one overload. Returns null if it cannot take the arguments. */
    private Choice choice(
            DeclaredType receiver,
            ExecutableElement method,
            List<Argument> arguments,
            boolean spreads) {
        ExecutableType signature = (ExecutableType) mirrors.types().asMemberOf(receiver, method);
        List<String> types = new ArrayList<>();
        int rank = spreads ? SPREAD : 0;
        int elements = 0;

        for (int position = 0; position < arguments.size(); position++) {
            TypeMirror parameter = parameterFor(position, signature.getParameterTypes(), spreads);
            Json shape = arguments.get(position).shape();
            if (shape == null) {
                if (!mayBeAssigned(arguments.get(position).type(), parameter)) {
                    return null;
                }
                types.add(null);
                continue;
            }

            Fitting.Fit fit = fitting.fit(parameter, shape);
            if (fit == null) {
                return null;
            }
            rank += fit.rank();

            String element =
                    isDeclaredAsObject(method, position)
                            ? elementType(receiver, shape, method, elements)
                            : null;
            if (element != null) {
                types.add(element);
                elements++;
            } else {
                String collection = collectionOfElements(receiver, parameter, shape);
                types.add(collection == null ? fit.type() : collection);
            }
        }
        return new Choice(method, spreads, types, rank, elements > 0);
    }

    /**
     * Whether an argument could be passed, as far as its type is known and apart from type
     * arguments.
     */
    private boolean mayBeAssigned(TypeMirror argument, TypeMirror parameter) {
        Types types = mirrors.types();
        return !Mirrors.isKnown(argument)
                || types.isAssignable(types.erasure(argument), types.erasure(parameter));
    }

    private boolean isDeclaredAsObject(ExecutableElement method, int position) {
        if (position >= method.getParameters().size()) {
            return false;
        }
        TypeMirror declared = method.getParameters().get(position).asType();
        return mirrors.types().isSameType(declared, mirrors.of(Object.class));
    }

    /**
     * The type for an argument that is declared as an {@code Object}, such as the key in {@code
     * Map.get}. It must be a type argument of the receiver, since {@code 5L} would not find {@code
     * 5}. Null if none suits.
     *
     * @param earlier how many arguments before this one were of this kind
     */
    private String elementType(
            DeclaredType receiver, Json shape, ExecutableElement method, int earlier) {
        List<String> types = elementTypes(receiver, shape);
        if (types.isEmpty()) {
            return null;
        }

        // `containsValue(v)` means the last type argument, and `remove(k, v)` each in turn.
        int last = types.size() - 1;
        boolean isValue =
                method.getSimpleName().toString().toLowerCase(Locale.ROOT).contains("value");
        return types.get(isValue ? last : Math.min(earlier, last));
    }

    /** The first of a receiver's element types that suits a shape, or null. */
    String firstElementType(DeclaredType receiver, Json shape) {
        List<String> types = elementTypes(receiver, shape);
        return types.isEmpty() ? null : types.get(0);
    }

    /**
     * The type arguments of a receiver, or else those that it has as a map or an iterable, that
     * suit a shape.
     */
    private List<String> elementTypes(DeclaredType receiver, Json shape) {
        List<? extends TypeMirror> candidates = receiver.getTypeArguments();
        if (candidates.isEmpty()) {
            candidates = mirrors.arguments(receiver, Map.class);
        }
        if (candidates.isEmpty()) {
            candidates = mirrors.arguments(receiver, Iterable.class);
        }

        return candidates.stream()
                .map(candidate -> fitting.fit(candidate, shape))
                .filter(Objects::nonNull)
                .map(Fitting.Fit::type)
                .toList();
    }

    /**
     * For a parameter such as the {@code Collection<?>} of {@code removeAll}, that type with the
     * receiver's elements for its items. Null for any other parameter.
     */
    private String collectionOfElements(DeclaredType receiver, TypeMirror parameter, Json shape) {
        if (!shape.has("item")) {
            return null;
        }
        String declared = mirrors.spell(parameter);
        String item =
                declared.endsWith("<?>") ? firstElementType(receiver, shape.get("item")) : null;
        return item == null ? null : declared.replace("?", item);
    }
}
