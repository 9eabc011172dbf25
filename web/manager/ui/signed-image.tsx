import { useSigned } from "../../surface/signed.ts";

/** An image that the host shows only to those who are signed in. */
export function SignedImage({ src, alt }: { src: string; alt: string }) {
  const address = useSigned(src);
  return address ? <img src={address} alt={alt} /> : null;
}
