package model

import (
	"bytes"
	"image"
	_ "image/gif" // The formats that providers take.
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // Likewise.

	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	maxImageBytes  = 32 << 20
	maxImagePixels = 100_000_000
	// sentSide is Anthropic's limit once a request holds more than 20 images.
	sentSide = 2000
	// sentBytes is 5 MB as base64.
	sentBytes = 3_750_000
)

// CheckImage returns the picture in data, made smaller if a provider would refuse it as it is.
func CheckImage(data []byte) (Image, error) {
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case len(data) > maxImageBytes || int64(size.Width)*int64(size.Height) > maxImagePixels:
		return Image{}, rpc.Errorf(rpc.CodeTooLarge, "the image is over 32 MiB or 100 megapixels: crop or shrink it")
	case err != nil || size.Width == 0 || size.Height == 0 || format != "png" && format != "jpeg" && format != "gif" && format != "webp":
		return Image{}, rpc.Errorf(rpc.CodeInvalidParams, "the image is not a PNG, JPEG, GIF or WebP file: convert it to one of those")
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return Image{}, rpc.Errorf(rpc.CodeInvalidParams, "the image is damaged (%w): save it again", err)
	}
	side := max(size.Width, size.Height)
	if side <= sentSide && len(data) <= sentBytes {
		return Image{"image/" + format, data}, nil
	}
	return shrinkImage(picture, min(side, sentSide), format != "jpeg")
}

// shrinkImage keeps a lossless picture lossless if it then fits, since that keeps text sharp.
func shrinkImage(picture image.Image, side int, lossless bool) (Image, error) {
	from := picture.Bounds()
	longest := max(from.Dx(), from.Dy(), side)
	small := image.NewRGBA(image.Rect(0, 0, max(from.Dx()*side/longest, 1), max(from.Dy()*side/longest, 1)))
	draw.Draw(small, small.Rect, image.White, image.Point{}, draw.Src) // JPEG would turn transparency black.
	scaler := draw.Scaler(draw.BiLinear)
	if longest > 2*side {
		scaler = draw.ApproxBiLinear // The exact one needs memory and time in proportion to the source.
	}
	scaler.Scale(small, small.Rect, picture, from, draw.Over, nil)
	var out bytes.Buffer
	if encoder := (png.Encoder{CompressionLevel: png.BestSpeed}); lossless && encoder.Encode(&out, small) == nil && out.Len() <= sentBytes {
		return Image{"image/png", out.Bytes()}, nil
	}
	out.Reset()
	if err := jpeg.Encode(&out, small, &jpeg.Options{Quality: 85}); err != nil {
		return Image{}, err
	}
	if out.Len() > sentBytes {
		return shrinkImage(small, side*3/4, false)
	}
	return Image{"image/jpeg", out.Bytes()}, nil
}
