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
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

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
                boolean isMonitor = owner == Object.class && Modifier.isFinal(method.getModifiers());
                if (isVisible(method) && !isMonitor) {
                    methods.computeIfAbsent(method.getName(), name -> new ArrayList<>()).add(method);
                }
            }
        }
        methods.forEach((name, overloads) -> {
            boolean isStatic = overloads.stream().allMatch(each -> Modifier.isStatic(each.getModifiers()));
            description.members.put(name,
                Json.object("kind", isStatic ? "static" : "method", "signature", description.signature(overloads)));
        });
        List<Executable> constructors = new ArrayList<>(List.of(type.getDeclaredConstructors()));
        constructors.removeIf(each -> !isVisible(each));
        boolean isInstance = subject.field() != null || isAllStatic(type);
        return Json.object("module", type.getPackageName(), "instance", isInstance, "members", description.members,
            "constructor", description.signature(constructors), "types", description.types);
    }

    /** Such a class is an object in all but name, unless it is there to make others. */
    static boolean isAllStatic(Class<?> type) {
        List<Member> all = new ArrayList<>(List.of(type.getDeclaredMethods()));
        all.addAll(List.of(type.getDeclaredFields()));
        return type.getSuperclass() == Object.class && !all.isEmpty()
            && all.stream().allMatch(member -> Modifier.isStatic(member.getModifiers()));
    }

    private static boolean isVisible(Member member) {
        return !member.isSynthetic() && (Modifier.isPublic(member.getModifiers())
            || !Modifier.isPrivate(member.getModifiers()) && ClassPath.isOwn(member.getDeclaringClass()));
    }

    /** Null unless all the overloads take the same number of arguments. */
    private Object signature(List<Executable> overloads) {
        for (Executable each : overloads) {
            for (Type type : each.getGenericParameterTypes()) {
                addTypes(JavaType.of(type));
            }
        }
        if (overloads.stream().map(Executable::getParameterCount).distinct().count() != 1) {
            return null;
        }
        // Reflection gives them in no fixed order.
        Executable first = overloads.stream().min(Comparator.comparing(Executable::toString)).orElseThrow();
        List<Object> parameters = new ArrayList<>();
        for (Parameter parameter : first.getParameters()) {
            String name = parameter.isNamePresent() ? parameter.getName() : parameter.getType().getSimpleName();
            parameters.add(Json.object("name", name, "required", !parameter.isVarArgs()));
        }
        return first.isVarArgs() ? null : Json.object("parameters", parameters, "variadic", false);
    }

    /** Adds the enumerations and records within a type, other than the JDK's. */
    private void addTypes(JavaType type) {
        type.arguments().forEach(this::addTypes);
        Class<?> raw = type.raw();
        if (raw.getClassLoader() == null || raw.getCanonicalName() == null || types.containsKey(raw.getCanonicalName())) {
            return;
        }
        if (raw.isEnum()) {
            List<String> names = Arrays.stream(raw.getFields()).filter(Field::isEnumConstant).map(Field::getName).toList();
            types.put(raw.getCanonicalName(), Json.object("kind", "enum", "names", names));
        } else if (raw.isRecord()) {
            List<RecordComponent> components = List.of(raw.getRecordComponents());
            List<String> names = components.stream().map(RecordComponent::getName).toList();
            types.put(raw.getCanonicalName(), Json.object("kind", "record", "names", names));
            components.forEach(component -> addTypes(JavaType.of(component.getGenericType())));
        }
    }
}
