package pertinent.driver;

import java.lang.reflect.Constructor;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Enumeration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.BaseStream;

/**
 * A shape together with the Java type that stands for it at one place, and so on for its parts. It
 * is wrapped if a value comes in an optional which the shape does not have.
 */
record Form(String kind, Json shape, JavaType type, List<Form> parts, boolean isWrapped) {
    static final Map<Class<?>, Class<?>> PRIMITIVE_OPTIONALS =
            Map.of(
                    OptionalInt.class,
                    int.class,
                    OptionalLong.class,
                    long.class,
                    OptionalDouble.class,
                    double.class);

    /** The shapes within a shape, in the order of the protocol. */
    static List<Json> inner(Json shape) {
        List<Json> inner = shape.get("items").items();
        for (String key : List.of("item", "key", "value")) {
            if (shape.has(key)) {
                inner.add(shape.get(key));
            }
        }
        return inner;
    }

    /** The class that values of a shape have where no signature asks for another. */
    static Class<?> usual(Json shape, Scope scope) {
        String named = shape.text(shape.has("enum") ? "enum" : "type");
        if (named != null) {
            return JavaType.boxed(scope.type(named));
        }
        return switch (shape.text("shape")) {
            case "integer" -> Long.class;
            case "decimal" -> Double.class;
            case "boolean" -> Boolean.class;
            case "character" -> Character.class;
            case "string", "name" -> String.class;
            case "list", "bag" -> List.class;
            case "set" -> Set.class;
            case "map" -> Map.class;
            case "option" -> usual(shape.get("item"), scope);
            case "tuple", "record" -> inner(shape).size() == 2 ? Map.Entry.class : List.class;
            case "unit", "object", "captured" -> Object.class;
            default ->
                    throw new SetUpError("the driver has no shape `" + shape.text("shape") + "`");
        };
    }

    static Form ofArgument(Json shape, JavaType type, Scope scope) {
        Class<?> usual = usual(shape, scope);
        boolean isGeneral =
                type.raw() != usual
                        && type.raw().isAssignableFrom(usual)
                        && !isOptional(type.raw());
        return of(
                shape,
                isGeneral ? new JavaType(usual, List.of(type.argument(0))) : type,
                scope,
                true);
    }

    static Form ofResult(Json shape, JavaType type, Scope scope) {
        usual(shape, scope);
        return of(shape, type, scope, false);
    }

    static boolean isOptional(Class<?> type) {
        return type == Optional.class || PRIMITIVE_OPTIONALS.containsKey(type);
    }

    private static Form of(Json shape, JavaType type, Scope scope, boolean isArgument) {
        List<Form> parts = new ArrayList<>();
        Form form = new Form(shape.text("shape"), shape, type, parts, false);
        if (!isArgument && isOptional(type.raw()) && !"option".equals(form.kind())) {
            // An empty one is a refusal or a wrong result, so the form is that of the content.
            Form content = of(shape, type.content(), scope, false);
            return new Form(content.kind(), shape, content.type(), content.parts(), true);
        }
        for (Json part : inner(shape)) {
            JavaType own = form.partType(parts.size(), isArgument);
            parts.add(isArgument ? ofArgument(part, own, scope) : ofResult(part, own, scope));
        }
        if (shape.text("enum") != null) {
            new Form("name", shape, JavaType.of(scope.type(shape.text("enum"))), parts, false)
                    .members();
        }
        return form;
    }

    private JavaType partType(int position, boolean isArgument) {
        if ("option".equals(kind)) {
            return type.content();
        }
        JavaType pairs = type.as("map".equals(kind) ? Map.class : Map.Entry.class);
        if (pairs != null) {
            return pairs.argument(position);
        }
        JavaType item = itemType();
        if (item != null) {
            JavaType entry = "map".equals(kind) ? item.as(Map.Entry.class) : null;
            return entry != null
                    ? entry.argument(position)
                    : "map".equals(kind) ? JavaType.OBJECT : item;
        }
        if (isArgument && shape.has("items")) {
            return type.resolve(constructor().getGenericParameterTypes()[position]);
        }
        Member accessor = accessor(position);
        return accessor == null ? JavaType.OBJECT : type.resolve(Accessors.typeOf(accessor));
    }

    /** Null unless the type has items in some order. */
    private JavaType itemType() {
        for (Class<?> parent :
                List.of(Iterable.class, Iterator.class, Enumeration.class, BaseStream.class)) {
            if (type.as(parent) != null) {
                return type.as(parent).argument(0);
            }
        }
        return type.raw().isArray() ? type.argument(0) : null;
    }

    Member accessor(int position) {
        List<Member> all =
                shape.has("items")
                        ? Accessors.accessors(type.raw(), shape.get("fields").texts())
                        : null;
        return all != null && position < all.size() ? all.get(position) : null;
    }

    /** That of a record's class which takes all its parts. */
    Constructor<?> constructor() {
        Constructor<?> found = null;
        for (Constructor<?> each : type.raw().getDeclaredConstructors()) {
            boolean suits =
                    each.getParameterCount() == inner(shape).size()
                            && !Modifier.isPrivate(each.getModifiers());
            if (suits && (found == null || isCanonical(each))) {
                found = each;
            }
        }
        if (found == null) {
            throw new SetUpError(
                    "`"
                            + type.raw().getName()
                            + "` has no constructor with "
                            + inner(shape).size()
                            + " parameters");
        }
        return found;
    }

    private boolean isCanonical(Constructor<?> constructor) {
        List<Type> types = new ArrayList<>();
        for (Member accessor :
                type.raw().isRecord()
                        ? Accessors.accessors(type.raw(), List.of())
                        : List.<Member>of()) {
            types.add(Accessors.typeOf(accessor));
        }
        return types.equals(List.of(constructor.getGenericParameterTypes()));
    }

    /**
     * The class of the collection or map to make for an argument. It can be changed, and it keeps
     * its order.
     */
    Class<?> container() {
        Class<?> raw = type.raw();
        for (Class<?> each :
                List.of(
                        ArrayList.class,
                        LinkedHashSet.class,
                        LinkedList.class,
                        TreeSet.class,
                        LinkedHashMap.class,
                        TreeMap.class)) {
            if (raw.isAssignableFrom(each)) {
                return each;
            }
        }
        return Collection.class.isAssignableFrom(raw) || Map.class.isAssignableFrom(raw)
                ? raw
                : null;
    }

    /** The constant of an enumeration for each name of the shape. */
    Map<String, Enum<?>> members() {
        if (!type.raw().isEnum()) {
            throw new SetUpError("`" + type.raw().getName() + "` is no enumeration");
        }
        Map<String, Enum<?>> members = new LinkedHashMap<>();
        for (String name : shape.get("names").texts()) {
            for (Object constant : type.raw().getEnumConstants()) {
                if (constant instanceof Enum<?> member
                        && Values.folded(member.name()).equals(Values.folded(name))) {
                    members.put(name, member);
                }
            }
            if (!members.containsKey(name)) {
                throw new SetUpError(
                        "`" + type.raw().getName() + "` has no member for `" + name + "`");
            }
        }
        return members;
    }
}
