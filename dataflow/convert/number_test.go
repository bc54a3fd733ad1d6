package convert

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rowmill/rowmill/dataflow/types"
)

func TestParseIntAgreesWithStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(rapid.StringMatching(`[-+]?[0-9]{0,21}[/:x ]?[0-9]?`), 50, 50).Draw(t, "texts") {
			want, err := strconv.ParseInt(text, 10, 64)
			got, ok := ParseInt([]byte(text))
			if ok != (err == nil) || ok && got != want {
				t.Fatalf("%q: got %d, %v", text, got, ok)
			}
			if printed := string(AppendInt(nil, want)); printed != strconv.FormatInt(want, 10) {
				t.Fatalf("%d is written as %s", want, printed)
			}
		}
	})
}

var numerals = rapid.SliceOfN(rapid.StringMatching(`[-+]?[0-9]{0,22}(\.[0-9]{0,22})?([eE][-+]?[0-9]{0,2})?`), 50, 50)

func TestFloatsAgreeWithStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range numerals.Draw(t, "texts") {
			want, err := strconv.ParseFloat(text, 64)
			got, ok := ParseFloat([]byte(text))
			if ok != (err == nil) || ok && math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%q: got %v, %v", text, got, ok)
			}
			printed := strings.TrimSuffix(string(AppendFloat(nil, want, 64)), ".0")
			if printed != strconv.FormatFloat(want, 'f', -1, 64) && printed != strconv.FormatFloat(want, 'e', -1, 64) {
				t.Fatalf("%v is written as %s", want, printed)
			}
		}
	})
	for _, text := range []string{"0x10", "1_000", "1,5", "", ".", "e5", "1e999", "in", "1 "} {
		if value, ok := ParseFloat([]byte(text)); ok {
			t.Errorf("%q was read as %v", text, value)
		}
	}
}

func TestParseDecimalAgreesWithBig(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		precision := rapid.IntRange(1, 38).Draw(t, "precision")
		scale := rapid.IntRange(0, precision).Draw(t, "scale")
		for _, text := range numerals.Draw(t, "texts") {
			got, ok := ParseDecimal([]byte(text), precision, scale)
			exact, valid := new(big.Rat).SetString(text)
			if !valid {
				if ok {
					t.Fatalf("%q was accepted", text)
				}
				continue
			}
			want := exact.FloatString(scale) // rounds half away from zero
			digits := strings.TrimLeft(strings.Replace(want, ".", "", 1), "-0")
			if digits == "" {
				want = strings.TrimPrefix(want, "-")
			}
			if ok != (len(digits) <= precision) || ok && string(AppendDecimal(nil, got, scale)) != want {
				t.Fatalf("%q: got %s, %v; want %s", text, AppendDecimal(nil, got, scale), ok, want)
			}
			if nearest, _ := strconv.ParseFloat(want, 64); ok && DecimalToFloat(got, scale) != nearest {
				t.Fatalf("%s as a float is %v", want, DecimalToFloat(got, scale))
			}
		}
	})
}

func TestInt128AgreesWithBig(t *testing.T) {
	numbers := rapid.Custom(func(t *rapid.T) types.Int128 {
		random := types.Int128{Lo: rapid.Uint64().Draw(t, "lo") * 0x9E3779B97F4A7C15, Hi: rapid.Int64Min(1-1<<63).Draw(t, "hi")}
		value := ToBig(random)
		shifted, _ := FromBig(value.Rsh(value, rapid.UintRange(0, 100).Draw(t, "shift")))
		return shifted
	})
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			a, b := numbers.Draw(t, "a"), numbers.Draw(t, "b")
			check := func(name string, got types.Int128, ok bool, want *big.Int) {
				if ok && ToBig(got).Cmp(want) != 0 || !ok && want.BitLen() < 128 {
					t.Fatalf("%v %s %v: got %v, %v", ToBig(a), name, ToBig(b), ToBig(got), ok)
				}
			}
			sum, ok := Add128(a, b)
			check("+", sum, ok, new(big.Int).Add(ToBig(a), ToBig(b)))
			difference, ok := Sub128(a, b)
			check("-", difference, ok, new(big.Int).Sub(ToBig(a), ToBig(b)))
			product, ok := Mul128(a, b)
			check("*", product, ok, new(big.Int).Mul(ToBig(a), ToBig(b)))
			check("*", Mul64(a.Hi, int64(b.Lo)), true, new(big.Int).Mul(big.NewInt(a.Hi), big.NewInt(int64(b.Lo))))
			if b != (types.Int128{}) {
				quotient, remainder := DivMod128(a, b)
				check("/", quotient, true, new(big.Int).Quo(ToBig(a), ToBig(b)))
				check("%", remainder, true, new(big.Int).Rem(ToBig(a), ToBig(b)))
			}
		}
	})
}

func TestNumberPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, text, plain, written string }{
		{"#,##0.00", "-1,234,567.5", "-1234567.5", "-1,234,567.50"},
		{"#.##0,00 €", "1.234,565 €", "1234.565", "1.234,57 €"},
		{"# ##0,0#", "12\u00a0345", "12345", "12 345,0"},
		{"$#,##0", "-$12,34,567", "-1234567", "-$1,234,567"},
		{"0,0%", "12,5 %", "12.5e-2", "12,5%"},
		{"000", "7", "7", "007"},
		{"#.##0,00", "1.5", "", ""},
		{"#,##0.00", "1,5", "", ""},
		{"0,00", "1.500", "", ""},
	} {
		p, err := CompileNumberPattern(c.pattern)
		if err != nil {
			t.Fatal(err)
		}
		plain, ok := p.Normalize(nil, []byte(c.text))
		if ok != (c.plain != "") || ok && (string(plain) != c.plain || string(p.Append(nil, plain)) != c.written) {
			t.Errorf("%q by %q: read %q, %v; written %q", c.text, c.pattern, plain, ok, p.Append(nil, plain))
		}
	}
	for _, pattern := range []string{"", "1,234", "#.###", "#,###'##0.0", "%0"} {
		if _, err := CompileNumberPattern(pattern); err == nil {
			t.Errorf("%q was accepted", pattern)
		}
	}
}

func TestParseFloatRoundsLongMantissas(t *testing.T) {
	texts := []string{"9007199254740993", "9007199254740995", "9007199254740993.001", "9999999999999999999", ".9999999999999999999"}
	for n, state := 0, uint64(1); n < 200000; n++ {
		state = state*6364136223846793005 + 1442695040888963407
		digits := strconv.FormatUint(state%1e19>>(n%11), 10)
		texts = append(texts, digits[:n%len(digits)]+"."+digits[n%len(digits):])
	}
	for _, text := range texts {
		want, _ := strconv.ParseFloat(text, 64)
		if got, ok := ParseFloat([]byte(text)); !ok || got != want {
			t.Fatalf("ParseFloat(%s) = %v, want %v", text, got, want)
		}
	}
}
