package pertinent.driver;

import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Describes a class or an object without running any of it: its members and their parameters.
 *
 * <p>This answers the request {@code describe} of docs/protocol.md. A member is visible if it is
 * public, or if it is the project's and not private, since calls are made from its package.
 */
final class Description {
    /** The usual names of a static method that stands in for a constructor, the likeliest first. */
    private static final List<String> FACTORY_NAMES =
            List.of("create", "newInstance", "of", "empty", "getInstance");

    private final Map<String, Object> members = new TreeMap<>();

    /** The enumerations and records that parameters take, by name. */
    private final Map<String, Object> types = new TreeMap<>();

    static Object of(Scope.Subject subject) {
        Class<?> type = subject.type();
        Description description = new Description();
        description.addMembers(type);

        Map<String, Object> answer = Json.object("module", type.getPackageName());
        answer.put("instance", subject.field() != null || isAllStatic(type));
        answer.put("members", description.members);
        answer.put("constructor", description.signature(constructors(type)));
        answer.put("types", description.types);
        return answer;
    }

    /** Adds the visible fields and methods. A method hides a field of the same name. */
    private void addMembers(Class<?> type) {
        Map<String, List<Executable>> methods = new TreeMap<>();
        for (Class<?> declaring : Accessors.lineage(type)) {
            for (Field field : declaring.getDeclaredFields()) {
                if (isVisible(field)) {
                    members.put(field.getName(), Json.object("kind", "property"));
                }
            }
            for (Method method : declaring.getDeclaredMethods()) {
                // A specification's `wait` or `notify` must not be bound to that of `Object`.
                boolean isFinalOfObject =
                        declaring == Object.class && Modifier.isFinal(method.getModifiers());
                if (isVisible(method) && !isFinalOfObject) {
                    methods.computeIfAbsent(method.getName(), name -> new ArrayList<>())
                            .add(method);
                }
            }
        }

        for (Map.Entry<String, List<Executable>> overloads : methods.entrySet()) {
            members.put(overloads.getKey(), describeMethod(overloads.getValue()));
        }
    }

    private Object describeMethod(List<Executable> overloads) {
        String kind = overloads.stream().allMatch(Description::isStatic) ? "static" : "method";
        Map<String, Object> method = Json.object("kind", kind, "signature", signature(overloads));
        method.put("incidental", overloads.stream().noneMatch(Description::isOffered));
        return method;
    }

    /** The constructors that a binding can call. There are none if a factory takes their place. */
    private static List<Executable> constructors(Class<?> type) {
        List<Executable> visible = new ArrayList<>(List.of(type.getDeclaredConstructors()));
        visible.removeIf(constructor -> !isVisible(constructor));
        return visible.isEmpty() || factory(type) == null ? visible : List.of();
    }

    /**
     * The name of the static method that takes the place of a class's constructor. Null if the
     * class has a constructor to call, or no such method.
     */
    static String factory(Class<?> type) {
        boolean isConcrete = !Modifier.isAbstract(type.getModifiers());
        if (isConcrete
                && Arrays.stream(type.getDeclaredConstructors()).anyMatch(Description::isVisible)) {
            return null;
        }

        List<String> makers = new ArrayList<>();
        for (Method method : type.getDeclaredMethods()) {
            if (isVisible(method)
                    && isStatic(method)
                    && type.isAssignableFrom(method.getReturnType())) {
                makers.add(method.getName());
            }
        }
        return FACTORY_NAMES.stream().filter(makers::contains).findFirst().orElse(null);
    }

    /** Whether a class has only static members, and so serves as a single object. */
    static boolean isAllStatic(Class<?> type) {
        List<Member> declared = new ArrayList<>(List.of(type.getDeclaredMethods()));
        declared.addAll(List.of(type.getDeclaredFields()));
        return type.getSuperclass() == Object.class
                && !declared.isEmpty()
                && declared.stream().allMatch(Description::isStatic);
    }

    private static boolean isStatic(Member member) {
        return Modifier.isStatic(member.getModifiers());
    }

    /** Whether a member is public, and not just what every object has. */
    private static boolean isOffered(Member member) {
        return Modifier.isPublic(member.getModifiers())
                && member.getDeclaringClass() != Object.class;
    }

    private static boolean isVisible(Member member) {
        if (member.isSynthetic() || Modifier.isPrivate(member.getModifiers())) {
            return false;
        }
        return Modifier.isPublic(member.getModifiers())
                || ClassPath.isOwn(member.getDeclaringClass());
    }

    /**
     * One signature that stands for all overloads, or null if none can. The parameters that only
     * some overloads have are optional.
     */
    private Object signature(List<Executable> overloads) {
        for (Executable overload : overloads) {
            for (Type type : overload.getGenericParameterTypes()) {
                addTypes(JavaType.of(type));
            }
        }
        if (overloads.isEmpty() || overloads.stream().anyMatch(Executable::isVarArgs)) {
            return null;
        }

        // Optional parameters allow every number of arguments from the fewest to the most.
        List<Integer> counts =
                overloads.stream().map(Executable::getParameterCount).distinct().sorted().toList();
        int fewest = counts.get(0);
        int most = counts.get(counts.size() - 1);
        if (counts.size() != most - fewest + 1) {
            return null;
        }

        // Reflection gives overloads in no fixed order, so their text breaks a tie.
        Comparator<Executable> byLength =
                Comparator.comparing(Executable::getParameterCount)
                        .thenComparing(Executable::toString);
        List<Object> parameters = new ArrayList<>();
        for (Parameter parameter : Collections.max(overloads, byLength).getParameters()) {
            parameters.add(
                    Json.object("name", nameOf(parameter), "required", parameters.size() < fewest));
        }
        return Json.object("parameters", parameters, "variadic", false);
    }

    private static String nameOf(Parameter parameter) {
        return parameter.isNamePresent()
                ? parameter.getName()
                : parameter.getType().getSimpleName();
    }

    /** Adds the enumerations and records within a type, other than the JDK's. */
    private void addTypes(JavaType type) {
        for (JavaType argument : type.arguments()) {
            addTypes(argument);
        }

        Class<?> raw = type.raw();
        String name = raw.getCanonicalName();
        if (raw.getClassLoader() == null || name == null || types.containsKey(name)) {
            return;
        }

        if (raw.isEnum()) {
            // Unlike `getEnumConstants`, this does not initialise the class.
            List<String> names =
                    Arrays.stream(raw.getFields())
                            .filter(Field::isEnumConstant)
                            .map(Field::getName)
                            .toList();
            types.put(name, Json.object("kind", "enum", "names", names));
        } else if (raw.isRecord()) {
            List<RecordComponent> components = List.of(raw.getRecordComponents());
            List<String> names = components.stream().map(RecordComponent::getName).toList();
            types.put(name, Json.object("kind", "record", "names", names));
            for (RecordComponent component : components) {
                addTypes(JavaType.of(component.getGenericType()));
            }
        }
    }
}
