//go:build linux

package cli

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestNamesStayTextInEveryReport(t *testing.T) {
	t.Chdir(t.TempDir())
	const name, shown = "<a&\"]]>\x1b[2J\n\xff", `<a&"]]>\x1b[2J\n\xff`
	for dir, value := range map[string]string{"got": "1", "want": "2"} {
		must(t, os.Mkdir(dir, 0o700))
		succeed(t, "", "scalar", value, "-o", dir+"/"+name+".npy")
	}

	for _, args := range [][]string{{"compare", "got", "want", "--junit", "r.xml"}, {"stats", "got"}} {
		if got := attempt("", args...).stdout; !strings.Contains(got, shown) || strings.Contains(got, "\x1b") || !utf8.ValidString(got) {
			t.Errorf("%v: got %q", args, got)
		}
	}
	var junit struct {
		Case struct {
			Name    string `xml:"name,attr"`
			Failure string `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	if must(t, xml.Unmarshal([]byte(readFile(t, "r.xml")), &junit)); junit.Case.Name != shown || !strings.Contains(junit.Case.Failure, shown) {
		t.Errorf("got %+v", junit)
	}
	var report struct{ Tensors []struct{ Name string } }
	must(t, json.Unmarshal([]byte(attempt("", "compare", "got", "want", "--json").stdout), &report))
	if want := strings.ReplaceAll(name, "\xff", `\xff`); report.Tensors[0].Name != want {
		t.Errorf("got %q, want %q", report.Tensors[0].Name, want)
	}
	if got := succeed(t, "", "hash", "got"); got[0] != '\\' || !strings.HasSuffix(got, "  got/"+strings.ReplaceAll(name, "\n", `\n`)+".npy\n") {
		t.Errorf("got %q, which is not as sha256sum escapes it", got)
	}
}
