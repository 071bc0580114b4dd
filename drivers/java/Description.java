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
import java.util.stream.Stream;

/** Describes a class or an object without running any of it: its members and their parameters. */
final class Description {
    private final Map<String, Object> members = new TreeMap<>();
    private final Map<String, Object> types = new TreeMap<>();

    static Object of(Scope.Subject subject) {
        Description description = new Description();
        Class<?> type = subject.type();
        Map<String, List<Executable>> methods = new TreeMap<>();
        for (Class<?> owner : Accessors.lineage(type)) {
            for (Field field : owner.getDeclaredFields()) {
                if (isVisible(field)) {
                    description.members.put(field.getName(), Json.object("kind", "property"));
                }
            }
            for (Method method : owner.getDeclaredMethods()) {
                boolean isMonitor =
                        owner == Object.class && Modifier.isFinal(method.getModifiers());
                if (isVisible(method) && !isMonitor) {
                    methods.computeIfAbsent(method.getName(), name -> new ArrayList<>())
                            .add(method);
                }
            }
        }
        methods.forEach(
                (name, overloads) -> {
                    boolean isStatic =
                            overloads.stream()
                                    .allMatch(each -> Modifier.isStatic(each.getModifiers()));
                    Map<String, Object> member =
                            Json.object(
                                    "kind",
                                    isStatic ? "static" : "method",
                                    "signature",
                                    description.signature(overloads));
                    member.put("incidental", overloads.stream().noneMatch(Description::isOffered));
                    description.members.put(name, member);
                });
        List<Executable> constructors = new ArrayList<>(List.of(type.getDeclaredConstructors()));
        constructors.removeIf(each -> !isVisible(each) || factory(type) != null);
        boolean isInstance = subject.field() != null || isAllStatic(type);
        return Json.object(
                "module",
                type.getPackageName(),
                "instance",
                isInstance,
                "members",
                description.members,
                "constructor",
                description.signature(constructors),
                "types",
                description.types);
    }

    /**
     * The static method that takes the place of a class's constructor, or null if it has one to
     * call, or neither.
     */
    static String factory(Class<?> type) {
        if (!Modifier.isAbstract(type.getModifiers())
                && Arrays.stream(type.getDeclaredConstructors()).anyMatch(Description::isVisible)) {
            return null;
        }
        List<String> makers =
                Arrays.stream(type.getDeclaredMethods())
                        .filter(
                                each ->
                                        isVisible(each)
                                                && Modifier.isStatic(each.getModifiers())
                                                && type.isAssignableFrom(each.getReturnType()))
                        .map(Method::getName)
                        .toList();
        return Stream.of("create", "newInstance", "of", "empty", "getInstance")
                .filter(makers::contains)
                .findFirst()
                .orElse(null);
    }

    /** Such a class is an object in all but name, unless it is there to make others. */
    static boolean isAllStatic(Class<?> type) {
        List<Member> all = new ArrayList<>(List.of(type.getDeclaredMethods()));
        all.addAll(List.of(type.getDeclaredFields()));
        return type.getSuperclass() == Object.class
                && !all.isEmpty()
                && all.stream().allMatch(member -> Modifier.isStatic(member.getModifiers()));
    }

    /** Is it public, and not just what every object has? */
    private static boolean isOffered(Member member) {
        return Modifier.isPublic(member.getModifiers())
                && member.getDeclaringClass() != Object.class;
    }

    private static boolean isVisible(Member member) {
        return !member.isSynthetic()
                && (Modifier.isPublic(member.getModifiers())
                        || !Modifier.isPrivate(member.getModifiers())
                                && ClassPath.isOwn(member.getDeclaringClass()));
    }

    /**
     * Parameters that only some overloads have are optional. Null if no one signature can stand for
     * them all.
     */
    private Object signature(List<Executable> overloads) {
        for (Executable each : overloads) {
            for (Type type : each.getGenericParameterTypes()) {
                addTypes(JavaType.of(type));
            }
        }
        List<Integer> counts =
                overloads.stream().map(Executable::getParameterCount).distinct().sorted().toList();
        if (counts.isEmpty()
                || counts.get(counts.size() - 1) - counts.get(0) >= counts.size()
                || overloads.stream().anyMatch(Executable::isVarArgs)) {
            return null;
        }
        // Reflection gives them in no fixed order.
        Executable longest =
                Collections.max(
                        overloads,
                        Comparator.comparing(Executable::getParameterCount)
                                .thenComparing(Executable::toString));
        List<Object> parameters = new ArrayList<>();
        for (Parameter parameter : longest.getParameters()) {
            String name =
                    parameter.isNamePresent()
                            ? parameter.getName()
                            : parameter.getType().getSimpleName();
            parameters.add(
                    Json.object("name", name, "required", parameters.size() < counts.get(0)));
        }
        return Json.object("parameters", parameters, "variadic", false);
    }

    /** Adds the enumerations and records within a type, other than the JDK's. */
    private void addTypes(JavaType type) {
        type.arguments().forEach(this::addTypes);
        Class<?> raw = type.raw();
        if (raw.getClassLoader() == null
                || raw.getCanonicalName() == null
                || types.containsKey(raw.getCanonicalName())) {
            return;
        }
        if (raw.isEnum()) {
            List<String> names =
                    Arrays.stream(raw.getFields())
                            .filter(Field::isEnumConstant)
                            .map(Field::getName)
                            .toList();
            types.put(raw.getCanonicalName(), Json.object("kind", "enum", "names", names));
        } else if (raw.isRecord()) {
            List<RecordComponent> components = List.of(raw.getRecordComponents());
            List<String> names = components.stream().map(RecordComponent::getName).toList();
            types.put(raw.getCanonicalName(), Json.object("kind", "record", "names", names));
            components.forEach(component -> addTypes(JavaType.of(component.getGenericType())));
        }
    }
}
