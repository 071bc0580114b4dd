<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="pertinent" tests="1" failures="0" errors="0" time="0.401">
    <testsuite name="Parcel" tests="1" disabled="0" errors="0" failures="0">
        <testcase name="1: seal ... postage" classname="Parcel">
        </testcase>
    </testsuite>
</testsuites>
