//go:build !linux

package source

import "os"

// Without a way to bound a mapping's resident pages, files are only read.

func mapFile(*os.File, int64, int64) []byte { return nil }

func dropPages(*os.File, []byte, int64) {}

func unmap([]byte) error { return nil }

func mapMemory(int) []byte { return nil }

func countFaults(func()) int64 { return 0 }
