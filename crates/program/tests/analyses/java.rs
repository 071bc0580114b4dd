//! How a call differs in a Java class from its parent, and which fields it reaches.

use pertinent_program::SourceLanguage::Java;

use crate::Project;

const PARENT: &str = "--- a/Sized.java
package a;
public interface Sized { int size(); default boolean empty() { return size() == 0; } \
    default int tag() { return 0; } }
--- a/P.java
package a;
public abstract class P<T> implements Sized, Comparable<P<T>> {
    protected int n;
    protected int mark;
    protected String unit = \"m\";
    public P(int n) { this.n = n; }
    { prepare(); }
    void prepare() { mark = 0; }
    public int size() { return n; }
    public int mark() { return mark; }
    public String unit() { return unit; }
    public void put(T x) { n++; }
    public void put(T x, T y) { n += 2; }
    public void all(List<T> xs) { xs.forEach(this::put); }
    public int local() { int n = 1; return n; }
    private int hidden() { return 1; }
    public int shown() { return hidden(); }
    public void leak() { Helper.take(this); }
    public Object cursor() { return new Cursor(); }
    class Cursor { int left() { return size(); } }
    abstract void todo();
}
";

/// Compares `PARENT` with a subclass `C`, whose declaration ends with `rest`.
#[track_caller]
fn check(rest: &str, expected: &str) {
    let child = format!(
        "--- b/Outer.java
package b;
import a.*;
class Outer {{ static class C extends P<String> {rest} }}"
    );
    Project::new(Java, &format!("{PARENT}{child}")).check("a.P", "b.Outer.C", expected);
}

#[test]
fn an_override_alters_what_reaches_it() {
    check(
        "{ public int size() { return 0; } void todo() {} int hidden() { return 2; } \
            abstract String unit(); }",
        "$self.size() => overridden at b/Outer.java:3
        $self.empty() => calls `size`
        $self.cursor() => calls `size`
        $self.shown() => kept
        $self.tag() => kept
        $self.todo() => added
        $self.unit() => removed
        $self.leak() => not known",
    );
}

#[test]
fn overloads_are_told_apart_by_arity() {
    check(
        "{ public void put(String x) {} }",
        "$self.put($1) => overridden\n$self.put($1, $2) => kept\n$self.all($1) => calls",
    );
}

#[test]
fn a_default_method_yields_to_a_class() {
    check(
        "implements I, Runnable {} \
            interface I extends Sized { default int tag() { return 1; } default int \
            size() { return 1; } }",
        "$self.tag() => overridden\n$self.size() => kept",
    );
}

#[test]
fn a_hiding_field_is_another_field() {
    check(
        "{ String unit = \"ft\"; C(int n) { super(n); } }",
        "$self.unit() => kept\n$self.unit => hidden",
    );
}

#[test]
fn construction_changes_the_fields_concerned() {
    check("{ int extra; C(int n) { super(n); } }", "$self.size() => kept\nnew $class($1) => kept");
    check(
        "{ C(int n) { super(n + 1); } }",
        "$self.size() => kept, other state
        $self.unit() => kept
        $self.local() => kept
        new $class($1) => kept, other state",
    );
    check(
        "{ C(int n) { super(n); } { unit = \"\"; } }",
        "$self.unit() => kept, other state\n$self.size() => kept",
    );
    check(
        "{ C(int n) { super(n); } void prepare() {} }",
        "$self.mark() => kept, other state\n$self.size() => kept",
    );
}

#[test]
fn a_library_base_may_call_anything() {
    let text = "--- P.java
class P extends ArrayList<Integer> { int one() { return 1; } }
class C extends P { int size() { return 0; } }";
    Project::new(Java, text).check("P", "C", "$self.isEmpty() => not known\n$self.one() => kept");
}

#[test]
fn fields_are_those_reached() {
    let project = Project::new(Java, PARENT);
    project.check_fields("P", "$self.empty()", "n");
    project.check_fields("P", "$self.local()", "");
    project.check_fields("P", "$self.leak()", "?");
}
