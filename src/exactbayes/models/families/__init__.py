"""What models with one conjugate family share, so that each model's file holds only what is its own."""

from exactbayes.models.families.chance import ChanceModel
from exactbayes.models.families.location import LocationModel
from exactbayes.models.families.location_scale import LocationScaleModel
from exactbayes.models.families.rate import RateModel

__all__ = ["ChanceModel", "LocationModel", "LocationScaleModel", "RateModel"]
