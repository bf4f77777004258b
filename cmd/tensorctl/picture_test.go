//go:build unix

package main

import (
	"image"
	"image/png"
	"os"
	"testing"
)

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
