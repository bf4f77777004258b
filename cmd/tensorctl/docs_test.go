package main

import (
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	codeBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")
	failure   = regexp.MustCompile(`^tensorctl: \S+\.npy: `)
)

// runPage calls ran after each command. A console block is commands and their
// output, in which ... is the rest of a line. A bash block is not run. Any other
// block is a file, named in the comment that starts it.
func runPage(t *testing.T, name string, ran func(dir, command string)) {
	page, err := os.ReadFile("../../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, block := range codeBlock.FindAllStringSubmatch(string(page), -1) {
		switch block[1] {
		case "bash":
		case "console":
			for _, step := range strings.Split("\n"+block[2], "\n$ ")[1:] {
				command, want, _ := strings.Cut(strings.ReplaceAll(step, "\\\n", ""), "\n")
				expectOutput(t, dir, command, strings.TrimSuffix(want, "\n"))
				ran(dir, command)
			}
		default:
			if err := os.WriteFile(filepath.Join(dir, strings.Fields(block[2])[1]), []byte(block[2]), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestTheGoldenTestsPageIsTrue(t *testing.T) {
	plotted := false
	runPage(t, "golden-tests.md", func(dir, command string) {
		if strings.Contains(command, "--plot difference.png") {
			expectPicture(t, filepath.Join(dir, "difference.png"), "../../docs/difference.png")
			plotted = true
		}
	})
	if !plotted {
		t.Error("no command drew the page's picture")
	}
}

func TestTheRecipesPageIsTrue(t *testing.T) {
	commands := 0
	runPage(t, "recipes.md", func(string, string) { commands++ })
	if commands < 20 {
		t.Errorf("found only %d commands", commands)
	}
}

func expectOutput(t *testing.T, dir, command, want string) {
	t.Helper()
	// Another program is called parallel too, but has no --version.
	program := strings.Fields(command)[0]
	if flag, optional := map[string]string{"make": "--version", "git": "--version", "go": "version", "parallel": "--version"}[program]; optional {
		if err := exec.Command(program, flag).Run(); err != nil {
			t.Skipf("the rest of the page was not run: %s: %v", program, err)
		}
	}
	shell := exec.Command("sh", "-c", command)
	shell.Dir = dir
	// Neither the user's git or parallel nor a make that started this test may have a say.
	for _, setting := range os.Environ() {
		if !strings.HasPrefix(setting, "GIT_") && !strings.HasPrefix(setting, "MAKE") {
			shell.Env = append(shell.Env, setting)
		}
	}
	shell.Env = append(shell.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "PARALLEL_HOME="+dir, "PARALLEL=")
	got, err := shell.CombinedOutput()
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(want), ` \.\.\.`, ".*") + "\n?$")
	fails := strings.HasPrefix(command, "tensorctl") && strings.Contains(want, "did not match") || failure.MatchString(want)
	if !pattern.Match(got) || (err != nil) != fails {
		t.Fatalf("%s: %v\ngot:\n%s\nwant:\n%s", command, err, got, want)
	}
}

// expectPicture allows for a colour that another processor rounds the other way.
func expectPicture(t *testing.T, gotPath, wantPath string) {
	t.Helper()
	decode := func(path string) *image.RGBA {
		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close() //nolint:errcheck // it was only read
		picture, err := png.Decode(file)
		if err != nil {
			t.Fatal(err)
		}
		return picture.(*image.RGBA)
	}
	got, want := decode(gotPath), decode(wantPath)
	same := got.Rect == want.Rect
	for i := 0; same && i < len(want.Pix); i++ {
		same = max(got.Pix[i], want.Pix[i])-min(got.Pix[i], want.Pix[i]) <= 2
	}
	if !same {
		t.Errorf("%s is not what the page's commands draw; run them and copy the picture", wantPath)
	}
}
