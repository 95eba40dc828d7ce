"""The methods for the average reward, which compare a gain and a bias."""
