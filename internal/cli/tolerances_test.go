package cli

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func TestToleranceFilesAsEditorsSaveThem(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, "", "scalar", "1.5", "-o", "got.npy")
	succeed(t, "", "scalar", "1.0", "-o", "Zoë 1.npy")
	const clean = "# a comment\n* --atol 0.1\n\n'Zoë 1' --atol 0.5 # it's loose\n"
	encode := func(e encoding.Encoding, text string) string {
		encoded, err := e.NewEncoder().String(text)
		must(t, err)
		return encoded
	}
	for text, complaint := range map[string]string{
		clean:                                      "",
		"\ufeff" + clean:                           "",
		strings.TrimSpace(clean):                   "",
		strings.ReplaceAll(clean, "\n", "\r\n"):    "",
		strings.ReplaceAll(clean, "\n", "\r"):      "",
		strings.ReplaceAll(clean, " -", "\t-"):     "",
		strings.ReplaceAll(clean, " -", "\u00a0-"): "",
		encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), clean):    "",
		encode(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), clean): "line 1: this is not UTF-8",
		encode(charmap.Windows1252, clean):                                    "line 4: this is not UTF-8",
		strings.ReplaceAll(clean, "0.5", "0,5"):                               `line 4: --atol "0,5"`,
		strings.ReplaceAll(clean, "--", "–"):                                  `line 2: "–atol" is not a flag`,
	} {
		must(t, os.WriteFile("rules", []byte(text), 0o600))
		got := attempt("", "compare", "got.npy", "Zoë 1.npy", "--tolerances", "rules")
		if complaint == "" && got != (outcome{}) || complaint != "" && (got.status != exitError || !strings.Contains(got.stderr, complaint)) {
			t.Errorf("%q: got %+v, want %q", text, got, complaint)
		}
	}
}
