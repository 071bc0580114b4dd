package pertinent.driver;

import java.lang.reflect.Constructor;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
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
 * A shape together with the Java type that stands for it at one place.
 *
 * <p>A shape is the form of a value in the protocol, such as a list of integers (see
 * docs/protocol.md).
 *
 * @param kind the name of the shape, such as "list"
 * @param parts the same for the item, for the key and the value, or for the components
 * @param isWrapped whether a result comes in an optional that the shape does not have. The type is
 *     then that of the content
 */
record TypedShape(
        String kind, Json shape, JavaType type, List<TypedShape> parts, boolean isWrapped) {
    /** The optionals for primitive types, each with the type of its content. */
    static final Map<Class<?>, Class<?>> PRIMITIVE_OPTIONALS =
            Map.ofEntries(
                    Map.entry(OptionalInt.class, int.class),
                    Map.entry(OptionalLong.class, long.class),
                    Map.entry(OptionalDouble.class, double.class));

    /** The generic types whose one argument is the type of their items. */
    private static final List<Class<?>> SEQUENCES =
            List.of(Iterable.class, Iterator.class, Enumeration.class, BaseStream.class);

    /** The classes to make for a parameter that is an interface. Each keeps its items in order. */
    private static final List<Class<?>> CONTAINERS =
            List.of(
                    ArrayList.class,
                    LinkedHashSet.class,
                    LinkedList.class,
                    TreeSet.class,
                    LinkedHashMap.class,
                    TreeMap.class);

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

    /** The parameters of a definition, whose compiled method takes the receiver before them. */
    static List<TypedShape> ofParameters(Json definition, Method method, Scope scope) {
        Type[] types = method.getGenericParameterTypes();
        List<Json> shapes = definition.get("parameters").items();

        List<TypedShape> parameters = new ArrayList<>();
        for (int index = 0; index < shapes.size(); index++) {
            parameters.add(ofArgument(shapes.get(index), JavaType.of(types[index + 1]), scope));
        }
        return parameters;
    }

    /** For an argument. Where the parameter is wider than the usual class, that class is made. */
    static TypedShape ofArgument(Json shape, JavaType parameter, Scope scope) {
        Class<?> usual = usual(shape, scope);
        Class<?> raw = parameter.raw();
        boolean isWider = raw != usual && raw.isAssignableFrom(usual) && !isOptional(raw);
        JavaType type = isWider ? new JavaType(usual, List.of(parameter.argument(0))) : parameter;

        TypedShape typed = withoutParts(shape, type);
        List<Json> inner = inner(shape);
        for (int position = 0; position < inner.size(); position++) {
            typed.parts.add(
                    ofArgument(inner.get(position), typed.argumentPartType(position), scope));
        }
        checkEnumeration(shape, scope);
        return typed;
    }

    /** For a result of a declared type. */
    static TypedShape ofResult(Json shape, JavaType type, Scope scope) {
        // This fails for a shape or a type that is unknown.
        usual(shape, scope);

        if (isOptional(type.raw()) && !"option".equals(shape.text("shape"))) {
            // An empty optional is then a refusal or a wrong result, so only the content matters.
            TypedShape content = ofResult(shape, type.content(), scope);
            return new TypedShape(content.kind(), shape, content.type(), content.parts(), true);
        }

        TypedShape typed = withoutParts(shape, type);
        List<Json> inner = inner(shape);
        for (int position = 0; position < inner.size(); position++) {
            typed.parts.add(ofResult(inner.get(position), typed.resultPartType(position), scope));
        }
        checkEnumeration(shape, scope);
        return typed;
    }

    static boolean isOptional(Class<?> type) {
        return type == Optional.class || PRIMITIVE_OPTIONALS.containsKey(type);
    }

    private static TypedShape withoutParts(Json shape, JavaType type) {
        return new TypedShape(shape.text("shape"), shape, type, new ArrayList<>(), false);
    }

    /** Fails if the shape names an enumeration that lacks one of its names. */
    private static void checkEnumeration(Json shape, Scope scope) {
        String enumeration = shape.text("enum");
        if (enumeration != null) {
            withoutParts(shape, JavaType.of(scope.type(enumeration))).members();
        }
    }

    /** The type of a part of an argument. A record's parts are passed to its constructor. */
    private JavaType argumentPartType(int position) {
        JavaType contained = containedType(position);
        if (contained != null) {
            return contained;
        }
        if (!shape.has("items")) {
            return JavaType.OBJECT;
        }
        return type.resolve(constructor().getGenericParameterTypes()[position]);
    }

    /** The type of a part of a result. A record's parts are read through its accessors. */
    private JavaType resultPartType(int position) {
        JavaType contained = containedType(position);
        if (contained != null) {
            return contained;
        }
        Member accessor = accessor(position);
        return accessor == null ? JavaType.OBJECT : type.resolve(Accessors.typeOf(accessor));
    }

    /**
     * The type of a part of an optional, a map, an entry or a sequence. Null for any other type.
     */
    private JavaType containedType(int position) {
        if ("option".equals(kind)) {
            return type.content();
        }
        boolean isMap = "map".equals(kind);
        JavaType keyAndValue = type.as(isMap ? Map.class : Map.Entry.class);
        if (keyAndValue != null) {
            return keyAndValue.argument(position);
        }

        JavaType item = itemType();
        if (item == null || !isMap) {
            return item;
        }
        // A map may also come as a sequence of entries.
        JavaType entry = item.as(Map.Entry.class);
        return entry == null ? JavaType.OBJECT : entry.argument(position);
    }

    /** The type of the items of a sequence or an array, or else null. */
    private JavaType itemType() {
        for (Class<?> parent : SEQUENCES) {
            JavaType sequence = type.as(parent);
            if (sequence != null) {
                return sequence.argument(0);
            }
        }
        return type.raw().isArray() ? type.argument(0) : null;
    }

    /** The method or field that gives a part of a tuple or record, or null. */
    Member accessor(int position) {
        if (!shape.has("items")) {
            return null;
        }
        List<Member> accessors = Accessors.accessors(type.raw(), shape.get("fields").texts());
        return accessors != null && position < accessors.size() ? accessors.get(position) : null;
    }

    /** The constructor that takes all the parts of a record. The canonical one is preferred. */
    Constructor<?> constructor() {
        int count = inner(shape).size();
        Constructor<?> found = null;
        for (Constructor<?> candidate : type.raw().getDeclaredConstructors()) {
            boolean suits =
                    candidate.getParameterCount() == count
                            && !Modifier.isPrivate(candidate.getModifiers());
            if (suits && (found == null || isCanonical(candidate))) {
                found = candidate;
            }
        }

        if (found == null) {
            throw error("has no constructor with " + count + " parameters");
        }
        return found;
    }

    /** Whether a constructor takes the types of a Java record's components, in their order. */
    private boolean isCanonical(Constructor<?> constructor) {
        List<Type> components = new ArrayList<>();
        if (type.raw().isRecord()) {
            for (Member accessor : Accessors.accessors(type.raw(), List.of())) {
                components.add(Accessors.typeOf(accessor));
            }
        }
        return components.equals(List.of(constructor.getGenericParameterTypes()));
    }

    /** The class of the collection or map to make for an argument, or null if it is neither. */
    Class<?> container() {
        Class<?> raw = type.raw();
        for (Class<?> container : CONTAINERS) {
            if (raw.isAssignableFrom(container)) {
                return container;
            }
        }
        boolean isContainer =
                Collection.class.isAssignableFrom(raw) || Map.class.isAssignableFrom(raw);
        return isContainer ? raw : null;
    }

    /** The constant of an enumeration for each name of the shape. */
    Map<String, Enum<?>> members() {
        if (!type.raw().isEnum()) {
            throw error("is no enumeration");
        }

        Map<String, Enum<?>> members = new LinkedHashMap<>();
        for (String name : shape.get("names").texts()) {
            for (Object constant : type.raw().getEnumConstants()) {
                Enum<?> member = (Enum<?>) constant;
                if (Values.folded(member.name()).equals(Values.folded(name))) {
                    members.put(name, member);
                }
            }
            if (!members.containsKey(name)) {
                throw error("has no member for `" + name + "`");
            }
        }
        return members;
    }

    private SetUpError error(String fault) {
        return new SetUpError("`" + type.raw().getName() + "` " + fault);
    }
}
