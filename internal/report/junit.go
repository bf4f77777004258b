package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"tensorctl/internal/compare"
	"tensorctl/internal/text"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Type    compare.Status `xml:"type,attr"`
	Message string         `xml:"message,attr"`
	Detail  string         `xml:",chardata"`
}

// WriteJUnit writes a test case for each name. It has no times, so that the same
// results give the same file. XML cannot hold control characters even as
// references, so names are spelled as on a terminal.
func (r Report) WriteJUnit(w io.Writer) error {
	suite := junitSuite{Name: text.Printable(fmt.Sprintf("tensorctl compare %s %s", r.Actual, r.Expected)), Tests: len(r.Results)}
	for _, result := range r.Results {
		test := junitCase{Name: text.Printable(result.Name), Class: text.Printable(r.Expected)}
		problem := &junitProblem{Type: result.Status, Message: summary(result)}
		if hasDetail(result) {
			problem.Detail = strings.Join(detail(result, false), "\n")
		}
		if result.Status == compare.NotCompared {
			test.Error = problem
			suite.Errors++
		} else if !result.Passes() {
			test.Failure = problem
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, test)
	}
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, document)
	}
	return err
}
