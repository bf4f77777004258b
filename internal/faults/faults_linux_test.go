//go:build amd64 || arm64

package faults

import (
	"cmp"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"tensorctl/internal/cli"
)

// job is a command, and the files that it finds.
type job struct {
	command string
	files   string // names of recipes
	stdin   string // one of those files
	// piecemeal says that it has several outputs, each of which is old or new by itself.
	piecemeal bool
}

// recipes make files: by commands of tensorctl, or by cat, ln and text.
var recipes = map[string]string{
	"a":     "arange 6 --shape 2,3 -t f32 -o @a.npy",
	"b":     "arange 1 7 --shape 2,3 --order F -t i16 -o @b.npy",
	"out":   "text @out.npy old; text @out.csv old; text @out.npz old; text @out.safetensors old",
	"link":  "text @target.npy old; ln target.npy @out.npy",
	"tiles": "arange 140000 --shape 350,400 -o @tiles.npy",
	"large": "arange 300000 --shape 500,600 --order F -o @large.npy",
	"dir":   "arange 4 --name a -o @dir/; arange 5 --name deep/er/b -o @dir/; arange 6 --name c -o @dir/",
	"gold":  "arange 4 --name a -o @gold/; arange 1 7 --name c -o @gold/",
	"npz":   "convert @dir -o @in.npz --compress; convert @dir -o @stored.npz",
	"st":    "convert @dir -o @in.safetensors",
	"golds": "convert @gold -o @gold.npz; convert @gold -o @gold.safetensors",
	"many":  "cat @many.npy @a.npy @b.npy; cat @twice.npy @a.npy @a.npy",
	"text":  "text @in.csv 1,2.5; text @rules *",
}

var jobs = map[string]job{
	"new file":         {command: "arange 5 -o out.npy --sync"},
	"through a link":   {command: "add a.npy b.npy -o out.npy", files: "a b link"},
	"in place":         {command: "mul a.npy 2 -o a.npy", files: "a"},
	"several tiles":    {command: "neg tiles.npy -o out.npy", files: "tiles out"},
	"redirected":       {command: "neg tiles.npy", files: "tiles"},
	"mapped input":     {command: "convert large.npy[::2] -t u32 -o out.npy", files: "large out"},
	"spooled pipe":     {command: "transpose - -t f32 -o out.npy", files: "tiles out", stdin: "tiles.npy"},
	"text output":      {command: "random int 0 9 --seed 1 --shape 70000 -o out.csv", files: "out"},
	"print":            {command: "print - -o out.csv", files: "a out", stdin: "a.npy"},
	"from-text":        {command: "from-text in.csv -o out.npz", files: "text out"},
	"from-raw":         {command: "from-raw - -t u8 -o out.safetensors", files: "text out", stdin: "in.csv"},
	"to-raw":           {command: "to-raw u8@in.csv -o out.npy", files: "text out"},
	"eval":             {command: "eval x+y x=in.npz:a y=stored.npz:a[::-1] -o out.npy", files: "dir npz out"},
	"concat":           {command: "concat many.npy a.npy -o out.npy", files: "a b many out"},
	"reduce":           {command: "reduce sum in.safetensors:c -o out.npy", files: "dir st out"},
	"info":             {command: "info many.npy stored.npz", files: "a b many dir npz"},
	"hash":             {command: "hash dir", files: "dir"},
	"stats":            {command: "stats - --hist", files: "tiles", stdin: "tiles.npy"},
	"completion":       {command: "completion bash"},
	"help":             {command: "add --help"},
	"to npz":           {command: "convert in.safetensors -o out.npz --compress", files: "dir st out"},
	"to safetensors":   {command: "convert - -o out.safetensors", files: "dir npz out", stdin: "in.npz"},
	"to a new tree":    {command: "convert in.npz -o new/tree/", files: "dir npz"},
	"to an old tree":   {command: "convert in.safetensors -t u8 -o gold/ --sync", files: "dir st gold"},
	"a tree in place":  {command: "convert dir -t u8 -o dir/", files: "dir"},
	"reports":          {command: "compare a.npy b.npy --ignore-dtype --tolerances rules --junit report.xml", files: "a b text", piecemeal: true},
	"update a file":    {command: "compare - b.npy --update", files: "a b", stdin: "a.npy"},
	"update from none": {command: "compare a.npy new/gold.npy --update", files: "a"},
	"update a tree":    {command: "compare dir gold --update", files: "dir gold", piecemeal: true},
	"update a npz":     {command: "compare in.safetensors gold.npz --update", files: "dir st gold golds"},
	"update tensors":   {command: "compare in.npz gold.safetensors --update", files: "dir npz gold golds"},
	"update arrays":    {command: "compare twice.npy many.npy --update", files: "a b many"},
}

// bench is a job that is ready to be run many times.
type bench struct {
	job
	request
	root       string
	supervisor *supervisor
	plan       plan

	before, after tree    // an undisturbed run
	wanted        outcome // of that run
	printed       string  // by it
}

func newBench(t *testing.T, j job, p plan) *bench {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	b := &bench{job: j, root: root, plan: p, supervisor: supervise(t, root)}
	b.request = request{Args: append(strings.Fields(j.command), "--threads", "2"), Dir: root + "/tree", Stdin: os.DevNull, Stdout: root + "/stdout"}
	must(t, os.MkdirAll(b.Dir+"/tmp", 0o755))
	for _, name := range strings.Fields(j.files) {
		for step := range strings.SplitSeq(recipes[name], ";") {
			b.make(t, strings.Fields(step))
		}
	}
	if j.stdin != "" {
		b.Stdin = filepath.Join(b.Dir, j.stdin)
	}
	b.before = readTree(t, b.Dir)
	if b.wanted, b.after, b.printed = b.try(t, 0); b.wanted.Status > 1 || b.wanted.seen == nil && p.only == "" {
		t.Fatalf("undisturbed: %+v", b.wanted)
	}
	return b
}

func (b *bench) make(t *testing.T, words []string) {
	for i, word := range words {
		words[i] = strings.Replace(word, "@", b.Dir+"/", 1)
	}
	switch words[0] {
	case "text":
		must(t, os.WriteFile(words[1], []byte(words[2]), 0o640))
	case "ln":
		must(t, os.Symlink(words[1], words[2]))
	case "cat":
		first, err := os.ReadFile(words[2])
		must(t, err)
		second, err := os.ReadFile(words[3])
		must(t, cmp.Or(err, os.WriteFile(words[1], append(first, second...), 0o600)))
	default:
		if status := cli.Run(words, nil, io.Discard, t.Output()); status != 0 {
			t.Fatalf("%v: status %d", words, status)
		}
	}
}

// try runs the job with one call struck, and puts its files back.
func (b *bench) try(t *testing.T, at int) (got outcome, left tree, printed string) {
	b.plan.at = at
	if got = b.supervisor.run(t, b.request, b.plan); b.plan.kill && got.struck != nil {
		b.supervisor.stop()
		b.supervisor = supervise(t, b.root)
	}
	if left = readTree(t, b.Dir); !maps.Equal(left, b.before) {
		b.before.restore(t, b.Dir)
	}
	stdout, err := os.ReadFile(b.Stdout)
	must(t, err)
	return got, left, string(stdout)
}

// failEach strikes one call after another, until there is none left.
func (b *bench) failEach(t *testing.T) {
	for at := 1; ; at++ {
		got, left, printed := b.try(t, at)
		if got.struck == nil {
			return
		}
		if problem := b.judge(got, left, printed); problem != "" {
			t.Errorf("call %d, %s: %s; it gave %+v", at, got.struck.name, problem, got.reply)
		}
	}
}

func (b *bench) judge(got outcome, left tree, printed string) (problem string) {
	switch {
	case got.Goroutines > 0 || got.Files > 0 && got.struck.name != "close":
		return "something leaked"
	case got.Status != 2 && got.struck.vital:
		return "the failure went unnoticed"
	case got.Status != 2:
		if strays := left.strays(b.after); got.Status != b.wanted.Status || printed != b.printed || strays != nil {
			return "it went on, but to another result " + strings.Join(strays, " ")
		}
		return ""
	case !strings.HasPrefix(got.Stderr, "tensorctl: ") || !strings.Contains(got.Stderr, "input/output error"):
		return "the message does not give the cause"
	}
	allowed := []tree{b.before}
	// compare reports last, on what it has done.
	if b.piecemeal || strings.Contains(b.command, "--update") && strings.Contains(got.Stderr, "standard output") {
		allowed = append(allowed, b.after)
	}
	// A JUnit report tells of the failure itself.
	if strays := slices.DeleteFunc(left.strays(allowed...), func(name string) bool {
		return strings.Contains(left[name].contents, "input/output error") && strings.HasSuffix(left[name].contents, "</testsuites>\n")
	}); len(strays) > 0 {
		return "it changed or left " + strings.Join(strays, " ")
	}
	return ""
}

func TestAFailureOfAnyCallIsReportedAndLosesNothing(t *testing.T) {
	for name, j := range jobs {
		t.Run(name, func(t *testing.T) { newBench(t, j, plan{}).failEach(t) })
	}
}

// Elsewhere than on Linux, and on NFS, unfinished files have names.
func TestHiddenFilesAreRemovedAfterAFailure(t *testing.T) {
	for _, name := range []string{"new file", "in place", "to an old tree"} {
		t.Run(name, func(t *testing.T) { newBench(t, jobs[name], plan{noUnnamed: true}).failEach(t) })
	}
}

func TestAnOutputThatCannotBeMappedIsWritten(t *testing.T) {
	var disk unix.Statfs_t
	if must(t, unix.Statfs(os.TempDir(), &disk)); disk.Type != unix.EXT4_SUPER_MAGIC {
		t.Skip("outputs are mapped only on ext4")
	}
	newBench(t, job{command: "arange 2200000 -o out.npy", files: "out"}, plan{only: "mmap"}).failEach(t)
}

func TestKillingAtAnyCallLeavesEachFileOldOrNew(t *testing.T) {
	for _, name := range []string{"new file", "in place", "update a npz"} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, jobs[name], plan{kill: true})
			for at := 1; at <= len(b.wanted.seen); at++ {
				got, left, _ := b.try(t, at)
				// No one call can put an unnamed file in another's place.
				named := got.struck != nil && got.struck.name == "rename"
				if strays := left.strays(b.before, b.after); strays != nil && (!named || len(strays) > 1) {
					t.Errorf("call %d, %v: it changed or left %v", at, got.struck, strays)
				}
			}
		})
	}
}

func TestNoDiskIsReservedOnACompressedMembersWord(t *testing.T) {
	for input, want := range map[string]bool{"stored.npz": true, "in.npz": false} {
		b := newBench(t, job{command: "convert " + input + " -o out.safetensors", files: "dir npz"}, plan{})
		if reserved := slices.Contains(b.wanted.seen, calls[unix.SYS_FALLOCATE]); reserved != want {
			t.Errorf("%s: reserved is %v", input, reserved)
		}
	}
}
