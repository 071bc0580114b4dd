// Written by `pertinent export` from a specification. Change that, and export again.
// Hypothesis, uniformity: a call that is right for the tested values of a case is right for all its values.
// Hypothesis, regularity: a class that is right on the tested sequences, of up to 2 calls, is right on all.

package subjects;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;

class Exported {
    @Test
    @DisplayName("sequence of 2 calls with count")
    void sequenceOf2CallsWithCount() throws Throwable {
        Echo echo = new Echo();
        assertEquals(0, echo.count);
    }
}
