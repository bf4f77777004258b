package cli

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"tensorctl/internal/gpu/cuda"
	"tensorctl/internal/gpu/fakecuda"
)

var hardware = flag.Bool("hardware", false, "run the pipeline on the first GPU instead of a fake one")

// gpuAnd returns a fake GPU and a small size, or with -hardware a real one and a large size.
func gpuAnd(t *testing.T, small, large string) (cuda.Driver, string) {
	t.Helper()
	if *hardware {
		driver, err := cuda.Load()
		must(t, err)
		return driver, large
	}
	fake := &fakecuda.Driver{GPUs: 1}
	t.Cleanup(func() {
		if fake.Leaks() != 0 {
			t.Errorf("%d leaks", fake.Leaks())
		}
	})
	return fake, small
}

// The stages have many tiles, a short last one, a repeating operand and a count.
func TestPipelineOnTheGPUGivesTheCPUsBytesAndWarnings(t *testing.T) {
	driver, stop := gpuAnd(t, "110000", "29900000")
	pipeline := func(device string) (last outcome) {
		for _, stage := range []string{
			"arange -100000 " + stop + " --shape -1,3 --order F",
			"mul - [1,10,100000] -t i32 --overflow warn",
		} {
			last = tensorctl(driver, last.stdout, append(strings.Fields(stage), "--device", device, "--threads", "8")...)
			if last.status != exitDone {
				t.Fatalf("%s on %s: %s", stage, device, last.stderr)
			}
		}
		return last
	}
	if got, want := pipeline("cuda:0"), pipeline("cpu"); got != want || !strings.Contains(got.stderr, "did not fit int32") {
		t.Errorf("the outputs differ, or the warnings: %q and %q", got.stderr, want.stderr)
	}
}

func TestOtherCommandsOnTheGPUGiveTheCPUsOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	driver, shape := gpuAnd(t, "40,50", "4000,5000")
	succeed(t, "", "random", "normal", "0", "1", "--seed", "1", "--shape", shape, "-o", "wide.npy")
	succeed(t, "", "convert", "wide.npy", "-t", "f16", "-o", "narrow.npy")
	for _, command := range []string{
		"random normal 0 1 --seed 1 --shape " + shape, "hash wide.npy", "stats narrow.npy --hist --json",
		"compare narrow.npy wide.npy --ignore-dtype --close", "compare narrow.npy wide.npy --ignore-dtype --rtol 3e-4 --json",
		"reduce std narrow.npy --axis 0", "reduce argmax wide.npy --axis 1", "concat narrow.npy wide.npy[::-1] --axis 1",
	} {
		on := func(device string) outcome {
			return tensorctl(driver, "", append(strings.Fields(command), "--device", device)...)
		}
		if got, want := on("cuda"), on("cpu"); got != want || got.status == exitError {
			t.Errorf("%s: got %.300v, want %.300v", command, got, want)
		}
	}
}

func TestAFailureInAnyDriverCallKeepsTheOldOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	want := succeed(t, "", "convert", "[[4,5],[5,6]]")
	for failAt := 1; ; failAt++ {
		must(t, os.WriteFile("out.npy", []byte("old"), 0o600))
		calls, failed := 0, ""
		driver := &fakecuda.Driver{GPUs: 1, Fail: func(call string) error {
			if calls++; calls != failAt {
				return nil
			}
			failed = call
			return &cuda.Error{Call: call, Code: cuda.OutOfMemory}
		}}
		got := tensorctl(driver, "", "add", "[1,2]", "[[3],[4]]", "--device=cuda", "-o", "out.npy")
		entries, _ := os.ReadDir(".")
		replaced := readFile(t, "out.npy") != "old"

		switch {
		case failed == "":
			if got.status != exitDone || readFile(t, "out.npy") != want {
				t.Errorf("with no failure in %d calls: %+v", calls, got)
			}
			return
		case got.status == exitDone && readFile(t, "out.npy") == want && calls-failAt <= 2:
			// Letting go of the module and context comes after the output is complete.
		case got.status != exitError || strings.Count(got.stderr, "\n") != 1 || !strings.Contains(got.stderr, "out of memory"):
			t.Errorf("call %d, %s: %+v", failAt, failed, got)
		case replaced || len(entries) != 1:
			t.Errorf("call %d, %s: the output was touched: %v", failAt, failed, entries)
		case driver.Leaks() > 0 && !slices.Contains([]string{"Close", "Free", "FreeHost", "MakeCurrent"}, failed):
			t.Errorf("call %d, %s: %d leaks", failAt, failed, driver.Leaks())
		}
	}
}

func TestDevicesAndTheirAbsence(t *testing.T) {
	const gpus = `"gpus":[{"device":"cuda:0","name":"Fake GPU 0","memory":17179869184,"compute_capability":"8.6"}]}`
	if got := succeed(t, "", "devices", "--json"); !strings.Contains(got, gpus) {
		t.Errorf("got %s, want %s", got, gpus)
	}
	if got := tensorctl(&fakecuda.Driver{}, "", "devices"); got.status != exitDone || !strings.Contains(got.stdout, "none: the NVIDIA driver sees no GPU") {
		t.Errorf("with no GPU: %+v", got)
	}
	if got := attempt("", "arange", "0", "--device=cuda:1"); got.status != exitError || got.stdout != "" || !strings.Contains(got.stderr, "cannot use cuda:1") {
		t.Errorf("with a bad index: %+v", got)
	}
}
