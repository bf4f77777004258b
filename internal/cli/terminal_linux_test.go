package cli

import (
	"bufio"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// openTerminal returns the end that a program writes to, and its screen.
func openTerminal(t *testing.T) (*os.File, *bufio.Reader) {
	t.Helper()
	master, terminal, err := pty.Open()
	if err != nil {
		t.Skip("no pseudo-terminals here: ", err)
	}
	t.Cleanup(func() { _, _ = terminal.Close(), master.Close() })
	return terminal, bufio.NewReader(master)
}

func TestATerminalGetsTextAndGivesNoTensor(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, "", "arange", "2000", "--shape", "2,-1", "--order", "F", "--byte-order", "big", "-o", "big.npy")
	const elided = "[[   0,    1,    2, ...,  997,  998,  999],\n [1000, 1001, 1002, ..., 1997, 1998, 1999]]\nint64 (2, 1000)\n"
	for command, want := range map[string]string{
		"print big.npy":  elided,
		"to-raw big.npy": elided,
		"add 1 0.5":      "1.5\nfloat64 ()\n",
		"convert -":      "tensorctl: standard input: is a terminal; pipe a tensor in, or name a file\n",
	} {
		terminal, screen := openTerminal(t)
		Run(strings.Fields(command), terminal, terminal, terminal)
		must(t, terminal.Close())
		shown, _ := io.ReadAll(screen) // ends in EIO
		if got := strings.ReplaceAll(string(shown), "\r", ""); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestProgressBarShowsWhileAJobWaitsAndThenClears(t *testing.T) {
	input := succeed(t, "", "arange", "100")
	terminal, screen := openTerminal(t)
	stdin, feed := io.Pipe()
	status := make(chan int)
	go func() { status <- Run([]string{"convert", "-"}, stdin, io.Discard, terminal) }()

	_, err := io.WriteString(feed, input[:200])
	must(t, err)
	_, err = screen.ReadString('%')
	must(t, err)
	_, err = io.WriteString(feed, input[200:])
	must(t, err)
	must(t, feed.Close())

	if got := <-status; got != exitDone {
		t.Errorf("exit status %d", got)
	}
	must(t, terminal.Close())
	if rest, _ := io.ReadAll(screen); !strings.HasSuffix(string(rest), "\x1b[2K\r") {
		t.Errorf("the bar is left on the screen: %q", rest)
	}
}

func TestThePaceCountsFromTheJobsStart(t *testing.T) {
	for total, want := range map[int64]string{200 << 20: "3.0 MiB of 200.0 MiB, 1.5 MiB/s, 2m12s left", -1: "3.0 MiB, 1.5 MiB/s"} {
		if got := pace(3<<20, total, 2*time.Second); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAReportHasColourOnlyOnATerminalThatWantsIt(t *testing.T) {
	args := []string{"compare", "1", "2"}
	if got := attempt("", args...); got.status != exitDiffer || strings.Contains(got.stdout, "\x1b") {
		t.Errorf("into a pipe: %+v", got)
	}
	for _, c := range []struct {
		noColour, term string
		want           bool
	}{{"", "xterm", true}, {"1", "xterm", false}, {"", "dumb", false}} {
		t.Setenv("NO_COLOR", c.noColour)
		t.Setenv("TERM", c.term)
		terminal, screen := openTerminal(t)
		Run(args, nil, terminal, terminal)
		must(t, terminal.Close())
		if shown, _ := io.ReadAll(screen); strings.Contains(string(shown), "\x1b[") != c.want || len(shown) == 0 {
			t.Errorf("%+v: got %q", c, shown)
		}
	}
}
