package pertinent.driver;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.TimeZone;
import java.util.function.Predicate;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/**
 * The helpers that keep regression tests from changing what other tests see. They are no part of
 * the driver: each file of regression tests gets a copy of them.
 */
final class Isolated {
    /**
     * Runs the tests on copies of all classes, which have separate static fields, and afterwards
     * restores the JVM's settings.
     */
    static final class SeparateStatics
            implements BeforeAllCallback, InvocationInterceptor, AfterAllCallback {
        /** The steps that restore the JVM's settings. */
        private final List<Runnable> undoing = new ArrayList<>();

        private final Class<?> reloaded;

        /** Has the copies that all the tests of this file share. */
        private ClassLoader shared;

        /**
         * If {@code reloaded} is a class of the project, each test gets new copies of the project's
         * classes. If it is null, the tests share their copies.
         */
        SeparateStatics(Class<?> reloaded) {
            this.reloaded = reloaded;
        }

        private boolean isOfProject(Class<?> type) {
            String location = locationOf(type);
            return location.endsWith("/") || location.equals(locationOf(reloaded));
        }

        private static String locationOf(Class<?> type) {
            var source = type.getProtectionDomain().getCodeSource();
            return source == null ? "" : String.valueOf(source.getLocation());
        }

        @Override
        public void beforeAll(ExtensionContext context) {
            var original = context.getRequiredTestClass().getClassLoader();
            shared = new CopyingLoader(original, type -> true);
            rememberLocale();
            rememberSystem();
        }

        private void rememberLocale() {
            var zone = TimeZone.getDefault();
            undoing.add(() -> TimeZone.setDefault(zone));

            var locale = Locale.getDefault();
            undoing.add(() -> Locale.setDefault(locale));
            for (var category : Locale.Category.values()) {
                var localeOfCategory = Locale.getDefault(category);
                undoing.add(() -> Locale.setDefault(category, localeOfCategory));
            }
        }

        private void rememberSystem() {
            var handler = Thread.getDefaultUncaughtExceptionHandler();
            undoing.add(() -> Thread.setDefaultUncaughtExceptionHandler(handler));

            var input = System.in;
            undoing.add(() -> System.setIn(input));
            var output = System.out;
            undoing.add(() -> System.setOut(output));
            var errors = System.err;
            undoing.add(() -> System.setErr(errors));

            var properties = System.getProperties();
            undoing.add(() -> System.setProperties(properties));
            System.setProperties((Properties) properties.clone());
        }

        @Override
        public void interceptTestMethod(
                Invocation<Void> invocation,
                ReflectiveInvocationContext<Method> call,
                ExtensionContext context)
                throws Throwable {
            // The same method is run on a copy of the test class instead.
            invocation.skip();
            var copies = reloaded == null ? shared : new CopyingLoader(shared, this::isOfProject);
            var copy = copies.loadClass(call.getTargetClass().getName());
            var constructor = copy.getDeclaredConstructor();
            var test = copy.getDeclaredMethod(call.getExecutable().getName());
            constructor.setAccessible(true);
            test.setAccessible(true);

            var usualLoader = Thread.currentThread().getContextClassLoader();
            Thread.currentThread().setContextClassLoader(copies);
            try {
                test.invoke(constructor.newInstance());
            } catch (InvocationTargetException failure) {
                throw failure.getCause();
            } finally {
                Thread.currentThread().setContextClassLoader(usualLoader);
                // An interruption that a test has left would spoil the next test that waits.
                Thread.interrupted();
            }
        }

        @Override
        public void afterAll(ExtensionContext context) {
            for (Runnable step : undoing) {
                step.run();
            }
            undoing.clear();
        }
    }

    /**
     * Defines anew the wanted classes of its parent, but never those of the JDK, JUnit or the
     * coverage agent.
     */
    static final class CopyingLoader extends ClassLoader {
        private static final String SHARED =
                "(java|jdk|sun|org\\.junit|org\\.opentest4j|org\\.jacoco)\\..*";

        private final Predicate<Class<?>> wanted;

        CopyingLoader(ClassLoader parent, Predicate<Class<?>> wanted) {
            super(parent);
            this.wanted = wanted;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            synchronized (getClassLoadingLock(name)) {
                Class<?> loaded = findLoadedClass(name);
                if (loaded != null) {
                    return loaded;
                }
                // Loading the original runs none of its code.
                return copyOf(getParent().loadClass(name));
            }
        }

        private Class<?> copyOf(Class<?> original) throws ClassNotFoundException {
            String name = original.getName();
            var file = getParent().getResource(name.replace('.', '/') + ".class");
            if (file == null
                    || "jrt".equals(file.getProtocol())
                    || name.matches(SHARED)
                    || !wanted.test(original)) {
                return original;
            }

            try (var stream = file.openStream()) {
                byte[] bytes = stream.readAllBytes();
                copyPackageOf(original);
                return defineClass(name, bytes, 0, bytes.length, original.getProtectionDomain());
            } catch (IOException error) {
                throw new ClassNotFoundException(name, error);
            }
        }

        /** A class may ask its package for the version in the manifest. */
        private void copyPackageOf(Class<?> original) {
            var source = original.getPackage();
            if (getDefinedPackage(source.getName()) == null) {
                definePackage(
                        source.getName(),
                        source.getSpecificationTitle(),
                        source.getSpecificationVersion(),
                        source.getSpecificationVendor(),
                        source.getImplementationTitle(),
                        source.getImplementationVersion(),
                        source.getImplementationVendor(),
                        null);
            }
        }
    }
}
