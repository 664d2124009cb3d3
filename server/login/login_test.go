package login

import "testing"

func TestCheck(t *testing.T) {
	for _, password := range []string{"secret", "pässwörd", "a\x07b", " "} {
		verifier, err := NewVerifier(password)
		if err != nil {
			t.Fatal(err)
		}
		if !Check(verifier, password) || Check(verifier, password+"x") || Check("", password) || Check(verifier[:30], password) {
			t.Errorf("%q is not the only password of %s", password, verifier)
		}
	}
	if _, err := NewVerifier(""); err == nil {
		t.Error("an empty password was accepted")
	}
}

func TestCheckReadsPostgresVerifiers(t *testing.T) {
	const fromPostgres = "SCRAM-SHA-256$4096:nSCHj5Ent0X/bXmuUnpExw==$7Rge7FuOFEx7Nj242BEEVzWDC3axJ9IZ6VdZeNgtAn4=:y1w8j/BdveFyw9N0PClrAEtST7OqcKRar0rDs2UhHH0="
	// SASLprep makes these two the same.
	if !Check(fromPostgres, "IX") || !Check(fromPostgres, "\u2168") {
		t.Error("the password was refused")
	}
}
