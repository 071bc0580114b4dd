package pertinent.driver;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.lang.model.element.Element;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.ExecutableType;
import javax.lang.model.type.TypeMirror;

/**
 * Chooses the method or constructor that a call means, when some of its arguments are known only by
 * shape.
 */
record Overloads(Mirrors mirrors, Fitting fitting) {
    /**
     * It has a shape if it is a parameter of the definition, and else a type, if even that is
     * known.
     */
    record Argument(Json shape, TypeMirror type) {}

    /** {@code types} has the type to give each argument that has a shape. */
    record Choice(
            ExecutableElement member,
            boolean spreads,
            List<String> types,
            int rank,
            boolean takesElement) {
        /** The type of the parameter that takes an argument, among those of the member. */
        TypeMirror parameter(List<? extends TypeMirror> all, int position) {
            return spreads && position >= all.size() - 1
                    ? ((ArrayType) all.get(all.size() - 1)).getComponentType()
                    : all.get(position);
        }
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
                    && isVisible(member)) {
                int count = method.getParameters().size();
                if (count == arguments.size()) {
                    choices.add(choice(receiver, method, false, arguments));
                }
                if (method.isVarArgs() && count - 1 <= arguments.size()) {
                    choices.add(choice(receiver, method, true, arguments));
                }
            }
        }
        choices.removeIf(each -> each == null);
        choices.sort(
                Comparator.comparing(Choice::rank).thenComparing(each -> each.member().toString()));
        return choices;
    }

    private boolean isVisible(Element member) {
        return member.getModifiers().contains(Modifier.PUBLIC)
                || !member.getModifiers().contains(Modifier.PRIVATE)
                        && mirrors.elements()
                                .getPackageOf(member)
                                .getQualifiedName()
                                .contentEquals(mirrors.scope().home());
    }

    private Choice choice(
            DeclaredType receiver,
            ExecutableElement method,
            boolean spreads,
            List<Argument> arguments) {
        List<? extends TypeMirror> parameters =
                ((ExecutableType) mirrors.types().asMemberOf(receiver, method)).getParameterTypes();
        Choice draft = new Choice(method, spreads, new ArrayList<>(), 0, false);
        int rank = spreads ? Fitting.GENERAL / 2 : 0;
        int elements = 0;
        for (int at = 0; at < arguments.size(); at++) {
            TypeMirror parameter = draft.parameter(parameters, at);
            Argument argument = arguments.get(at);
            Fitting.Fit fit =
                    argument.shape() == null
                            ? new Fitting.Fit(null, 0)
                            : fitting.fit(parameter, argument.shape());
            if (fit == null
                    || Mirrors.isKnown(argument.type())
                            && !mirrors.types()
                                    .isAssignable(
                                            mirrors.types().erasure(argument.type()),
                                            mirrors.types().erasure(parameter))) {
                return null;
            }
            boolean isObject =
                    method.getParameters().size() > at
                            && mirrors.types()
                                    .isSameType(
                                            method.getParameters().get(at).asType(),
                                            mirrors.of(Object.class));
            String element =
                    isObject && argument.shape() != null
                            ? element(
                                    receiver,
                                    argument.shape(),
                                    method.getSimpleName().toString(),
                                    elements)
                            : null;
            elements += element == null ? 0 : 1;
            draft.types()
                    .add(
                            element != null
                                    ? element
                                    : collection(
                                            receiver, parameter, argument.shape(), fit.type()));
            rank += fit.rank();
        }
        return new Choice(method, spreads, draft.types(), rank, elements > 0);
    }

    /**
     * The type for an argument that is declared as an {@code Object}, such as the key in {@code
     * Map.get}: a type argument of the receiver's, since {@code 5L} would not find {@code 5}. Null
     * if none suits.
     *
     * @param earlier how many arguments before it were of this kind
     */
    String element(DeclaredType receiver, Json shape, String method, int earlier) {
        List<TypeMirror> all = new ArrayList<>(receiver.getTypeArguments());
        for (Class<?> parent : List.of(Map.class, Iterable.class)) {
            all.addAll(all.isEmpty() ? mirrors.arguments(receiver, parent) : List.of());
        }
        List<Fitting.Fit> fits =
                all.stream()
                        .map(each -> fitting.fit(each, shape))
                        .filter(each -> each != null)
                        .toList();
        boolean isValue = method.toLowerCase(Locale.ROOT).contains("value");
        return fits.isEmpty()
                ? null
                : fits.get(isValue ? fits.size() - 1 : Math.min(earlier, fits.size() - 1)).type();
    }

    /** The same for the items of a {@code Collection<?>}, as in {@code removeAll}. */
    private String collection(
            DeclaredType receiver, TypeMirror parameter, Json shape, String type) {
        String loose = shape == null || !shape.has("item") ? "" : mirrors.spell(parameter);
        String item = loose.endsWith("<?>") ? element(receiver, shape.get("item"), "", 0) : null;
        return item == null ? type : loose.replace("?", item);
    }
}
